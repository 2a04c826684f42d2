import type { Taint } from '../cluster/model/node.js';
import { getOrCreate, groupBy, uniqueBy } from '../common/collections.js';
import type { Clause } from '../kube-messages/clauses.js';
import { imageProblem, type ImageProblem } from '../kube-messages/image-problem.js';
import { readStatements, type Statement } from '../kube-messages/statements.js';
import { fieldsIn, taintsIn, type Fields } from './fields.js';
import { sectionsOf, type Section } from './sections.js';
import { unwrap } from './unwrap.js';

export const LARGEST_PASTE = 1024 * 1024;
const MOST_CLAUSES = 40;

/** All that is kept of one pod in a paste. Queued and stored in Redis, so this only ever gains fields. */
export interface PastedPod extends Fields {
  name?: string;
  namespace?: string;
  row?: Section['row'];
  /** By message, the latest first. */
  said: Clause[][];
  imageProblem?: ImageProblem;
  /** Of the nodes that the same paste describes. */
  taints: Taint[];
}

interface Passage extends Section {
  text: string;
  statements: Statement[];
}

function passagesOf(text: string): Passage[] {
  const statements = readStatements(text);
  let next = 0;
  return sectionsOf(text).map((section) => {
    const first = next;
    while ((statements[next]?.at ?? Infinity) < section.end) next++;
    return { ...section, text: text.slice(section.start, section.end), statements: statements.slice(first, next) };
  });
}

/** Old scheduling events stay on a pod that has since got a node. */
function currentStatements(passages: readonly Passage[], { node }: Fields): Statement[] {
  const statements = passages.flatMap((passage) => passage.statements);
  const assignedAt = passages.reduce((latest, { text, start }) => {
    const at = text.replaceAll('\n', ' ').lastIndexOf('Successfully assigned');
    return at < 0 ? latest : start + at;
  }, -1);
  const isNamed = passages.some(({ name }) => name);
  const hasNode = node || (node !== null && isNamed && statements.some(({ speaker }) => speaker === 'kubelet'));
  return statements.filter(({ speaker, at }) =>
    speaker === 'kubelet' ? true : !hasNode && (node === null || at > assignedAt),
  );
}

function podFrom(passages: readonly Passage[], taints: Taint[]): PastedPod {
  const fields = fieldsIn(passages.map(({ text }) => text).join('\n'));
  const statements = currentStatements(passages, fields).reverse();
  const pulls = statements.filter(({ clauses }) => clauses[0]?.cause === 'image-pull').slice(0, MOST_CLAUSES);
  const messages = statements.map(({ speaker, clauses }) =>
    clauses.slice(0, MOST_CLAUSES).map((clause) => ({ ...clause, speaker })),
  );
  return {
    ...fields,
    name: passages.find(({ kind, name }) => kind === 'pod' && name)?.name,
    namespace: passages.find(({ namespace }) => namespace)?.namespace,
    row: passages.findLast(({ row }) => row)?.row,
    said: uniqueBy(messages, (clauses) => clauses.map(({ text }) => text).join())
      .filter((clauses) => clauses.length > 0)
      .slice(0, MOST_CLAUSES),
    imageProblem: pulls.map(({ context }) => imageProblem(context)).find((problem) => problem !== 'other'),
    taints,
  };
}

export function isWaiting({ phase, row, said }: PastedPod): boolean {
  if (phase) return phase === 'Pending';
  if (row && /^(Running|Completed|Terminating|CrashLoopBackOff|Error|Evicted)$/.test(row.status)) return false;
  return (
    said.length > 0 || /^(Pending|ContainerCreating|PodInitializing|Init:|CreateContainer)/.test(row?.status ?? '')
  );
}

/** One name in two namespaces is two pods; output without a namespace goes with the first. */
function passagesByPod(passages: readonly Passage[]): Passage[][] {
  const pods = new Map<string, Passage[]>();
  for (const [name, alike] of groupBy(passages, (passage) => passage.name)) {
    const home = alike.find(({ namespace }) => namespace)?.namespace;
    for (const passage of alike) getOrCreate(pods, `${passage.namespace ?? home}/${name}`, () => []).push(passage);
  }
  return [...pods.values()];
}

/** The pods that a paste tells of, waiting or not. Takes any text, in time linear in its length. */
export function readPaste(pasted: string): PastedPod[] {
  const text = unwrap(pasted);
  const taints = taintsIn(text);
  const passages = passagesOf(text).filter(({ kind }) => kind !== 'node');
  const isNamedPod = ({ kind, name }: Passage): boolean => kind === 'pod' && name !== undefined;
  const groups = passagesByPod(passages.filter(isNamedPod));
  const loose = passages.filter((passage) => !isNamedPod(passage));
  const pods = groups.map((group) => podFrom(group, taints));

  // A bare message, or a claim's events, is about the waiting pod if there is only one that it could be.
  const candidates = pods.flatMap((pod, at) => (isWaiting(pod) || !(pod.phase ?? pod.row) ? [at] : []));
  const [only] = candidates;
  if (candidates.length === 1 && only !== undefined)
    pods[only] = podFrom(
      [...groups[only]!, ...loose].sort((a, b) => a.start - b.start),
      taints,
    );
  else pods.push(podFrom(loose, taints));
  return pods.filter(
    ({ phase, row, said, name }) => said.length > 0 || row || (phase && (name ?? phase === 'Pending')),
  );
}
