import type { Taint } from '../cluster/model/node.js';
import type { Label } from '../cluster/model/selectors.js';
import { isOnePerNode, WORKLOAD_KINDS } from '../cluster/workload-traits.js';
import { unique } from '../common/collections.js';
import { isSecretName } from '../common/mask.js';
import { containersIn, requestsIn, type PastedContainer } from './containers.js';

const PER_NODE_KINDS = WORKLOAD_KINDS.filter((kind) => isOnePerNode({ kind }));
const PER_NODE_OWNER = new RegExp(`(?:Controlled\\sBy:\\s?|\\bkind"?:\\s?"?)(?:${PER_NODE_KINDS.join('|')})`);

/** The few fields of a pod that explain anything. Nothing else in a paste is kept, since it may hold secrets. */
export interface Fields {
  phase?: string;
  /** Why its containers wait, or `Pending` where a fragment shows only that it has no node. */
  waitsAs?: string;
  /** Null when the output says that there is none. */
  node?: string | null;
  nodeSelector: Label[];
  /** Its tolerations as `key` or `key:effect`. An empty key stands for any. */
  toleratedKeys?: string[];
  claims: string[];
  requests: string[];
  ofDaemonSet: boolean;
  isCrashing: boolean;
  isDescribed: boolean;
  isYaml?: boolean;
  /** Describe output that shows no node, no scheduling condition and no event. */
  isUnanswered: boolean;
  /** Describe output that ends before its events. */
  isCutOff?: boolean;
  containers?: PastedContainer[];
}

const MOST_VALUES = 8;
const KEY = String.raw`[\w./-]{1,317}`;
const DESCRIBED_SELECTOR = new RegExp(String.raw`Node-Selectors:((?:\s?${KEY}=[\w.-]{0,63}){1,${MOST_VALUES}})`);
const YAML_PAIR = new RegExp(String.raw`,?\s?"?(${KEY})"?:\s"?([\w.-]{0,63})"?`, 'gy');
/** kubectl sorts a spec's fields, so with the indentation gone one of these ends the selector. */
const AFTER_NODE_SELECTOR =
  /^(os|overhead|preemptionPolicy|priority(ClassName)?|readinessGates|resource(Claim)?s|restartPolicy|runtimeClassName|schedul\w+|securityContext|serviceAccount\w*|terminationGracePeriodSeconds|tolerations|topologySpreadConstraints|volumes|containers|affinity|status)$/;

const AFTER_TOLERATIONS = /(?<![\w./-])(?!(?:key|operator|value|effect|tolerationSeconds)"?:)[\w./-]{1,80}"?:\s/;

/** Marks the end of each `nodeSelector` block, while the indentation still shows where it is. */
export const withSelectorsClosed = (text: string): string =>
  text.includes('\n  ') ? text.replace(/^( {0,40})nodeSelector: *$(?:(?:\r?\n){1,2}\1 .*){0,200}/gm, '$&\n}') : text;

const valuesOf = (text: string, pattern: RegExp): string[] =>
  unique(Array.from(text.matchAll(pattern), ([, value = '']) => value)).slice(0, MOST_VALUES);

function nodeSelectorIn(text: string): Label[] {
  const described = DESCRIBED_SELECTOR.exec(text)?.[1];
  if (described)
    return Array.from(described.matchAll(/([^\s=]+)=(\S*)/g), ([, key = '', value = '']) => ({ key, value }));
  const block = /(?<!f:)\bnodeSelector"?:\s?\{?([^}]{0,2000}\}?)/.exec(text)?.[1] ?? '';
  const pairs = Array.from(block.matchAll(YAML_PAIR), ([, key = '', value = '']) => ({ key, value }));
  // In a values file any setting may come next, so where nothing marks the end, a further key must look like a label's.
  const hasEnd = /^\s?\}/.test(block.replace(YAML_PAIR, '')) || /\bcontainers"?:/.test(text);
  const end = pairs.findIndex(
    ({ key }, at) => AFTER_NODE_SELECTOR.test(key) || !(hasEnd || at === 0 || key.includes('/')),
  );
  return pairs.slice(0, end < 0 ? undefined : end).slice(0, MOST_VALUES);
}

function toleratedKeysIn(text: string): string[] | undefined {
  const described = /\bTolerations:([^]{0,3000}?)(?:\sEvents:|\sTopology\sSpread|$)/.exec(text)?.[1];
  if (described !== undefined)
    return Array.from(
      described.matchAll(/(?:^|\s)(?:([\w./-]{1,317})(?:=[\w.-]*)?)?(:No\w+)?(?:\sop=Exists|(?<=:No\w+))/g),
      ([, key = '', effect = '']) => key + effect,
    ).slice(0, 2 * MOST_VALUES);
  const listed = /(?<!f:)\btolerations"?:([^]{0,3000})/.exec(text)?.[1]?.split(AFTER_TOLERATIONS, 1)[0];
  return listed === undefined ? undefined : valuesOf(listed, /(?<![\w.-])key"?:\s?"?([\w./-]{1,317})/g);
}

export function fieldsIn(text: string): Fields {
  const node = /(?:(?<![\w-])Node:|\bnodeName"?:)\s?"?(<none>|[a-z\d][a-z\d.-]{0,252})/.exec(text)?.[1];
  return {
    phase: /\b(?:Status:|phase"?:)\s?"?(Pending|Running|Succeeded|Failed|Terminating)\b/.exec(text)?.[1],
    waitsAs:
      /[Ww]aiting"?:?\s\{?\s?"?[Rr]eason"?:\s?"?(ContainerCreating|PodInitializing|CreateContainerConfigError)/.exec(
        text,
      )?.[1] ?? (/PodScheduled\sFalse/.test(text) ? 'Pending' : undefined),
    node: node === '<none>' ? null : node,
    nodeSelector: nodeSelectorIn(text).filter(({ key }) => !isSecretName(key)),
    toleratedKeys: toleratedKeysIn(text),
    claims: valuesOf(text, /\b[Cc]laimName"?:\s?"?([a-z\d][a-z\d.-]{0,252})/g),
    requests: requestsIn(text),
    ofDaemonSet: PER_NODE_OWNER.test(text),
    isCrashing: text.includes('CrashLoopBackOff'),
    containers: containersIn(text),
    isCutOff: /\bName:\s?\S{1,253}\sNamespace:/.test(text) && !text.includes('Events:'),
    isYaml: /\bschedulerName"?:/.test(text),
    isDescribed: text.includes('Events:'),
    isUnanswered:
      (node ? node === '<none>' : /Tolerations:|QoS\sClass:/.test(text)) &&
      /Events:\s?<none>/.test(text) &&
      !text.includes('PodScheduled'),
  };
}

/** Reads the taints in the output of `kubectl describe node`. */
export function taintsIn(text: string): Taint[] {
  const lists = valuesOf(text, /Taints:((?:\s?[\w./=-]{1,381}:(?:NoSchedule|NoExecute|PreferNoSchedule)){1,8})/g);
  return unique(lists.flatMap((list) => list.trim().split(/\s/)))
    .map((written) => {
      const [pair = '', effect = ''] = written.split(':');
      const [key = '', value] = pair.split('=');
      return { key, value, effect };
    })
    .filter(({ effect }) => effect !== 'PreferNoSchedule')
    .slice(0, MOST_VALUES);
}
