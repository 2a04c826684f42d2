import type { Taint } from '../cluster/model/node.js';
import { groupBy } from '../common/collections.js';
import { isSecretName } from '../common/mask.js';
import { lacksNetworkPlugin } from '../kube-messages/start-up-problem.js';
import { taintsIn } from './fields.js';
import type { Section } from './sections.js';

const MOST = { nodes: 50, claims: 20, labels: 60 };

/** What the output leaves out is absent: a table has no taints, and labels only with `--show-labels`. */
export interface PastedNode {
  name: string;
  labels?: Record<string, string>;
  taints?: Taint[];
  isCordoned: boolean;
  isNotReady: boolean;
  lacksNetworkPlugin?: boolean;
}

export interface PastedClaim {
  name: string;
  isPending: boolean;
  /** Empty if it has none. Absent in a table, whose empty columns cannot be told apart. */
  className?: string;
}

/** The nodes and claims that were pasted with a pod, or after it. They are queued, and stored in Redis. */
export interface Surroundings {
  nodes: PastedNode[];
  claims: PastedClaim[];
}

const NAME = String.raw`(?<![\w./-])([a-z\d][a-z\d.-]{0,252})`;
const LABEL = /(?<![\w./-])([\w./-]{1,317})=([\w.-]{0,63})/g;
const NODE_ROW = new RegExp(
  String.raw`${NAME}\s(Ready|NotReady|Unknown)(,SchedulingDisabled)?\s\S{1,200}\s\w{1,10}\sv\d\S{1,60}( [^\n]{0,8000})?`,
  'g',
);
const CLAIM_ROW = new RegExp(String.raw`${NAME}\s(Pending|Bound|Lost)(?=\s)`, 'g');

const labelsIn = (text: string | undefined): PastedNode['labels'] =>
  text?.includes('=')
    ? Object.fromEntries(
        Array.from(text.matchAll(LABEL), ([, key = '', value = '']) => [key, value] as const)
          .filter(([key]) => !isSecretName(key))
          .slice(0, MOST.labels),
      )
    : undefined;

const describedNode = (name: string, text: string): PastedNode => ({
  name,
  labels: labelsIn(/\bLabels:([^]{0,8000}?)\s(?:Annotations|CreationTimestamp|Taints):/.exec(text)?.[1]),
  taints: text.includes('Taints:') ? taintsIn(text) : undefined,
  isCordoned: /Unschedulable:\s?true/.test(text),
  isNotReady: /\sReady\s(False|Unknown)\s/.test(text),
  lacksNetworkPlugin: lacksNetworkPlugin(/\sReady\sFalse\s[^]{0,1000}/.exec(text)?.[0] ?? ''),
});

/** The rows from the header to the next command or table. */
function rowsAfter(header: RegExp, row: RegExp, text: string): RegExpExecArray[] {
  const start = header.exec(text);
  const [table = ''] = start ? text.slice(start.index + start[0].length).split(/\bkubectl\s|\bNAME\s|\bName:/, 1) : [];
  return [...table.matchAll(row)];
}

function latestOfEach<T extends { name: string }>(all: T[], most: number): T[] {
  return [...groupBy(all, ({ name }) => name).values()].slice(0, most).map((outputs) => {
    const stated = outputs.flatMap((one) => Object.entries(one));
    return Object.fromEntries(stated.filter(([, value]) => value !== undefined)) as T;
  });
}

/** Of two outputs about one object, the later holds. Nothing if there is no node and no claim. */
export function joinSurroundings(...parts: readonly (Surroundings | undefined)[]): Surroundings | undefined {
  const nodes = parts.flatMap((part) => part?.nodes ?? []);
  const claims = parts.flatMap((part) => part?.claims ?? []);
  if (nodes.length + claims.length === 0) return undefined;
  return { nodes: latestOfEach(nodes, MOST.nodes), claims: latestOfEach(claims, MOST.claims) };
}

/** `text` is unwrapped. Nothing if it tells of no node and no claim. */
export function surroundingsIn(text: string, sections: readonly Section[]): Surroundings | undefined {
  const described = (kind: string, most: number): [string, string][] =>
    sections
      .filter((section) => section.kind === kind && text.startsWith('Name:', section.start))
      .slice(0, most)
      .map(({ name, start, end }) => [name!, text.slice(start, end)]);
  const listed: Surroundings = {
    nodes: rowsAfter(/\bNAME\sSTATUS\sROLES\b/, NODE_ROW, text).map(([, name = '', status, cordon, rest]) => ({
      name,
      labels: labelsIn(rest),
      isCordoned: Boolean(cordon),
      isNotReady: status !== 'Ready',
    })),
    claims: rowsAfter(/\bNAME\sSTATUS\sVOLUME\b/, CLAIM_ROW, text).map(([, name = '', status]) => ({
      name,
      isPending: status === 'Pending',
    })),
  };
  return joinSurroundings(listed, {
    nodes: described('node', MOST.nodes).map(([name, own]) => describedNode(name, own)),
    claims: described('persistentvolumeclaim', MOST.claims).map(([name, own]) => ({
      name,
      isPending: /\sStatus:\s?Pending/.test(own),
      className: /StorageClass:\s?([a-z\d][a-z\d.-]{0,252})?/.exec(own)?.[1] ?? '',
    })),
  });
}
