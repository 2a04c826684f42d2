import type { Taint } from '../cluster/model/node.js';
import { uniqueBy } from '../common/collections.js';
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

/** From the header to the next command or table. */
const tableAfter = (header: RegExp, text: string): string => {
  const start = header.exec(text);
  return start ? text.slice(start.index + start[0].length).split(/\bkubectl\s|\bNAME\s|\bName:/, 1)[0]! : '';
};

/** Of two outputs about one object, the later holds. */
export const joinSurroundings = (...parts: readonly (Surroundings | undefined)[]): Surroundings => {
  const joined = <T extends { name: string }>(all: T[], most: number): T[] =>
    uniqueBy(all, ({ name }) => name)
      .slice(0, most)
      .map(({ name }) => {
        const stated = all.filter((one) => one.name === name).flatMap((one) => Object.entries(one));
        return Object.fromEntries(stated.filter(([, value]) => value !== undefined)) as T;
      });
  return {
    nodes: joined(
      parts.flatMap((part) => part?.nodes ?? []),
      MOST.nodes,
    ),
    claims: joined(
      parts.flatMap((part) => part?.claims ?? []),
      MOST.claims,
    ),
  };
};

/** `text` is unwrapped. Nothing if it tells of no node and no claim. */
export function surroundingsIn(text: string, sections: readonly Section[]): Surroundings | undefined {
  const described = (kind: string, most: number): [string, string][] =>
    sections
      .filter((section) => section.kind === kind && text.startsWith('Name:', section.start))
      .slice(0, most)
      .map(({ name, start, end }) => [name!, text.slice(start, end)]);
  const listed: Surroundings = {
    nodes: Array.from(
      tableAfter(/\bNAME\sSTATUS\sROLES\b/, text).matchAll(NODE_ROW),
      ([, name = '', status, cordon, rest]) => ({
        name,
        labels: labelsIn(rest),
        isCordoned: Boolean(cordon),
        isNotReady: status !== 'Ready',
      }),
    ),
    claims: Array.from(tableAfter(/\bNAME\sSTATUS\sVOLUME\b/, text).matchAll(CLAIM_ROW), ([, name = '', status]) => ({
      name,
      isPending: status === 'Pending',
    })),
  };
  const found = joinSurroundings(listed, {
    nodes: described('node', MOST.nodes).map(([name, own]) => describedNode(name, own)),
    claims: described('persistentvolumeclaim', MOST.claims).map(([name, own]) => ({
      name,
      isPending: /\sStatus:\s?Pending/.test(own),
      className: /StorageClass:\s?([a-z\d][a-z\d.-]{0,252})?/.exec(own)?.[1] ?? '',
    })),
  });
  return found.nodes.length + found.claims.length > 0 ? found : undefined;
}
