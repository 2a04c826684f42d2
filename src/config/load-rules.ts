import { unique } from '../common/collections.js';
import { blaming } from '../common/errors.js';
import { anyPattern } from '../common/patterns.js';
import { MIB, readText } from '../common/read-text.js';
import { fixPolicy } from '../remedies/policy.js';
import type { Match, Rules } from './rules.js';
import { parseSettingsFile, type SettingsFile } from './settings-file.js';
import type { Settings } from './settings.js';

export async function readSettingsFile(path: string | undefined, { mayBeEmpty = true } = {}): Promise<SettingsFile> {
  return path
    ? readText(path, () => ({ bytes: MIB, of: 'a settings file' }))
        .then((text) => parseSettingsFile(text, { mayBeEmpty }))
        .catch(blaming(`UNPEND_CONFIG ${path}`))
    : parseSettingsFile('');
}

function toMatch({ namespaces = ['*'], names = ['*'], labels = {} }: SettingsFile['ignore'][number]): Match {
  const [hasNamespace, hasName] = [anyPattern(namespaces), anyPattern(names)];
  return (subject, podLabels) =>
    hasNamespace(subject.namespace) &&
    hasName(subject.name) &&
    Object.entries(labels).every(([key, value]) => podLabels.get(key) === value);
}

export function rulesOf(settings: Settings, file: SettingsFile, contextName: string): Rules {
  const { UNPEND_ALERT_CHANNEL: channel, UNPEND_ALERT_AFTER: alertAfterMs } = settings;
  const routes: SettingsFile['routes'] = [...file.routes, ...(channel ? [{ channel, mention: [] }] : [])];
  return {
    clusterName: settings.UNPEND_CLUSTER_NAME ?? contextName,
    command: settings.UNPEND_COMMAND,
    language: settings.UNPEND_LANGUAGE,
    policy: fixPolicy(file.fixes, file.runbooks),
    keepIncidentsMs: file.keepIncidents,
    runbooks: file.runbooks,
    clusterApprovers: settings.UNPEND_APPROVERS,
    namespaceApprovers: new Map(Object.entries(file.fixes.namespaceApprovers ?? {})),
    highRiskApprovals: file.fixes.highRiskApprovals,
    offerLifetimeMs: file.fixes.offerLifetime,
    alertAfterMs,
    routes: routes.map((route) => ({ ...route, matches: toMatch(route), afterMs: route.after ?? alertAfterMs })),
    ignored: file.ignore.map(toMatch),
    quietForMs: file.quietFor,
    channels: file.channels,
    namespaceRouting: file.namespaceRouting,
    pullRequests: file.pullRequests,
    isReceiver: settings.UNPEND_ROLE === 'receiver',
    signingKey: settings.UNPEND_SIGNING_KEY,
    receiverKeys: settings.UNPEND_RECEIVER_KEYS,
  };
}

export const approversIn = (settings: Settings, file: SettingsFile): string[] =>
  unique([...settings.UNPEND_APPROVERS, ...Object.values(file.fixes.namespaceApprovers ?? {}).flat()]);
