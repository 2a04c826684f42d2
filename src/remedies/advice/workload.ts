import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod, SpecSource } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { subjectOf, workloadOf } from '../../cluster/subjects.js';
import type { Ranked } from '../../diagnosis/closest.js';
import type { Advice } from '../../diagnosis/diagnosis.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { fitOf } from '../../scheduler/verdicts.js';
import { kubectl, toYaml } from '../kubectl.js';

/** A change to a pod spec, as a patch for kubectl and as the spec that results. */
export type Edit = (source: SpecSource) => { patch: Record<string, unknown>; source: SpecSource };

const TEMPLATE_PATHS = new Map([
  ['Deployment', ['spec', 'template', 'spec']],
  ['StatefulSet', ['spec', 'template', 'spec']],
  ['DaemonSet', ['spec', 'template', 'spec']],
  ['CronJob', ['spec', 'jobTemplate', 'spec', 'template', 'spec']],
]);

function patchCommand(subject: Subject, pod: Pod, patch: Record<string, unknown>): string | undefined {
  // Tolerations are the one thing that a live pod may gain.
  const isLivePatch = subject.kind === 'Pod' && 'tolerations' in patch;
  const path = isLivePatch ? ['spec'] : TEMPLATE_PATHS.get(subject.kind);
  if (!path) return undefined;
  const body = path.reduceRight<unknown>((inner, field) => ({ [field]: inner }), patch);
  // Only a strategic patch can reach one container without replacing the list.
  const type = 'containers' in patch || 'initContainers' in patch ? [] : ['--type=merge'];
  const command = kubectl(
    subject,
    'patch',
    subject.kind.toLowerCase(),
    subject.name,
    ...type,
    '-p',
    JSON.stringify(body),
  );
  // A StatefulSet does not replace a pod that has never been ready.
  return subject.kind === 'StatefulSet'
    ? `${command} && ${kubectl(pod, 'delete', 'pod', pod.name, '--wait=false')}`
    : command;
}

export const simulated = (landing: Node | undefined): Phrase =>
  landing ? phrase('advice.suffices', { node: landing.name }) : phrase('advice.not-enough');

/** Advice to change the workload that owns a pod. With `ranked`, the change is simulated and the result told. */
export function workloadAdvice(
  says: Phrase,
  edit: Edit,
  pod: Pod,
  cluster: Cluster,
  ranked?: readonly Ranked[],
): Advice {
  const subject = subjectOf(cluster, pod);
  const workload =
    workloadOf(cluster, subject) ?? (pod.owner && workloadOf(cluster, { namespace: pod.namespace, ...pod.owner }));
  // Admission has added to the pod's spec, and that must not end up in the template.
  const { patch } = edit((workload?.template ?? pod).spec.source);
  const command = patchCommand(subject, pod, patch);
  const sentences = [says];
  if (ranked) {
    const fits = fitOf({ ...pod, spec: deriveSpec(edit(pod.spec.source).source) }, cluster);
    sentences.push(simulated(ranked.find(({ node }) => fits(node))?.node));
  }
  if (!command) sentences.push(phrase('advice.recreate', { kind: subject.kind, name: subject.name }));
  else if (subject.kind === 'CronJob') sentences.push(phrase('advice.next-run'));
  else if (workload?.owner)
    sentences.push(phrase('advice.operator', { kind: workload.owner.kind, name: workload.owner.name }));
  return { says: sentences, yaml: toYaml(patch), command };
}

/** Lets a Deployment stop an old pod before it starts the new one. Replicas that are Pending already count as unavailable. */
export function rolloutAdvice(subject: Subject, maxUnavailable = 1): Advice[] {
  if (subject.kind !== 'Deployment') return [];
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable } };
  const command = kubectl(
    subject,
    'patch',
    'deployment',
    subject.name,
    '--type=merge',
    '-p',
    JSON.stringify({ spec: { strategy } }),
  );
  return [{ says: [phrase('advice.rollout')], yaml: toYaml({ strategy }), command }];
}
