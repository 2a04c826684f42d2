import { z } from 'zod';
import { ACTIONS } from '../cluster/node-change.js';
import { parseYaml } from '../common/yaml.js';
import {
  channelId,
  clusterPatterns,
  durationField,
  flag,
  language,
  listOf,
  optionalList,
  optionalSection,
  orEmpty,
  patterns,
  slackId,
  strictSection,
  word,
} from './fields.js';
import { PULL_REQUESTS } from './pull-requests.js';
import { RUNBOOKS } from './runbooks.js';

const MATCH = {
  namespaces: patterns.optional(),
  names: patterns.optional(),
  labels: z.record(z.string(), word, 'must be a map of labels').optional(),
};

const FIXES = optionalSection({
  actions: listOf(z.enum(ACTIONS, `must be one of ${ACTIONS.join(', ')}`)).optional(),
  nodes: patterns.optional(),
  keys: patterns.optional(),
  protectedKeys: patterns.optional(),
  lowRiskKeys: patterns.optional(),
  workloads: flag,
  workloadNamespaces: patterns.optional(),
  namespaceApprovers: z.record(z.string(), listOf(slackId), 'must be a map from namespace to Slack ids').optional(),
  highRiskApprovals: z.literal([1, 2, '1', '2'], 'must be 1 or 2').transform(Number).default(1),
  offerLifetime: durationField
    .refine((ms) => ms > 0 && ms <= 7 * 86_400_000, 'must be between 1s and 7d')
    .default(3_600_000),
});

const ROUTE = strictSection({
  ...MATCH,
  channel: channelId,
  language: language.optional(),
  after: durationField.optional(),
  mention: listOf(slackId).default([]),
  mentionWhen: z.enum(['always', 'nothing-serving'], 'must be always or nothing-serving').optional(),
});

const CHANNEL = optionalSection({
  namespaces: patterns.optional(),
  hideTaints: flag,
  clusters: clusterPatterns.optional(),
  defaultClusters: clusterPatterns.optional(),
});

const SETTINGS_FILE = strictSection({
  fixes: FIXES,
  routes: optionalList(ROUTE),
  namespaceRouting: optionalSection({
    enabled: flag,
    namespaces: patterns.default(['*']),
    channels: listOf(channelId).optional(),
  }),
  ignore: optionalList(
    strictSection(MATCH).refine((rule) => Object.keys(rule).length > 0, 'needs namespaces, names or labels'),
  ),
  quietFor: optionalSection({
    autoscaler: durationField.default(15 * 60_000),
    preemption: durationField.default(10 * 60_000),
    gate: durationField.default(60 * 60_000),
    queue: durationField.default(60 * 60_000),
    pulling: durationField.default(20 * 60_000),
    starting: durationField.default(10 * 60_000),
  }),
  channels: orEmpty(z.record(channelId, CHANNEL, 'must be a map whose keys are channel ids, such as C0123456789'), {}),
  pullRequests: PULL_REQUESTS,
  keepIncidents: durationField
    .refine((ms) => ms >= 86_400_000 && ms <= 400 * 86_400_000, 'must be between 1d and 400d')
    .default(90 * 86_400_000),
  runbooks: orEmpty(RUNBOOKS, []),
});

export type SettingsFile = z.infer<typeof SETTINGS_FILE>;

/** Throws an error that names the path of the first mistake. */
export function parseSettingsFile(text: string, { mayBeEmpty = true } = {}): SettingsFile {
  const [document, ...others] = parseYaml(text, 'settings');
  if (others.length > 0) throw new Error('expected a single document in the stream, but found more');
  if (!mayBeEmpty && (document === undefined || document === null))
    throw new Error('the file is empty, or only comments. To drop every setting, write {}');
  const { data, error } = SETTINGS_FILE.safeParse(document ?? {});
  if (!error) return data;
  // A misspelt required key is also a missing one, and the misspelling is the better report.
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]!;
  const path = z.core.toDotPath([...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])]);
  throw new Error(`${path || 'the file'} ${issue.message}`);
}
