import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Subject, Workload } from '../../cluster/model/workload.js';
import { isBelowPartition, keepsStuckPods } from '../../cluster/rollouts.js';
import { originOf, workloadOf, type Origin } from '../../cluster/subjects.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import type { UnitSlip } from '../../diagnosis/unit-slips.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { kubectl, toYaml } from '../kubectl.js';
import { suggest, type Advice, type Suggestion } from '../remedy.js';
import type { Edit } from './edits.js';
import { managedAdvice } from './managed.js';

/** More names would not fit a message. */
const MOST_DELETED = 20;

const TEMPLATE_PATHS = new Map([
  ['Deployment', ['spec', 'template', 'spec']],
  ['StatefulSet', ['spec', 'template', 'spec']],
  ['DaemonSet', ['spec', 'template', 'spec']],
  ['CronJob', ['spec', 'jobTemplate', 'spec', 'template', 'spec']],
]);

export const deleteCommand = (place: { namespace: string }, pods: readonly string[]): string =>
  kubectl(place, 'delete', 'pod', ...pods.slice(0, MOST_DELETED), '--wait=false');

function patchCommand(
  subject: Subject,
  workload: Workload | undefined,
  pod: Pod,
  patch: Record<string, unknown>,
): string | undefined {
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
  const mustDelete = subject.kind === 'StatefulSet' || (workload && keepsStuckPods(workload));
  return mustDelete ? `${command} && ${deleteCommand(pod, [pod.name])}` : command;
}

/** Advice to change the workload that owns a pod, wherever that has to be done. */
export function workloadAdvice(says: Phrase, edit: Edit, pod: Pod, cluster: Cluster): Advice {
  const { subject, template, manager, isUnseen } = originOf(cluster, pod);
  const { patch, shown = patch } = edit(template.source);
  if (manager) return managedAdvice(says, shown, subject, manager);
  const workload = workloadOf(cluster, subject);
  const command = patchCommand(subject, workload, pod, patch);
  const sentences = [says];
  if (!command) sentences.push(phrase('advice.recreate', { kind: { plain: subject.kind }, name: subject.name }));
  if (subject.kind === 'CronJob') sentences.push(phrase('advice.next-run'));
  if (workload?.rollout?.isPaused) sentences.push(phrase('advice.paused'));
  if (workload && isBelowPartition(workload, pod)) sentences.push(phrase('advice.below-partition'));
  if (isUnseen) sentences.push(phrase('manager.unseen', { kind: { plain: subject.kind } }));
  return { says: sentences, yaml: toYaml(shown), command };
}

/** Lets a rollout stop an old pod before it starts the new one. Replicas that are Pending already count as unavailable. */
export function rolloutAdvice({ subject, manager }: Pick<Origin, 'subject' | 'manager'>, maxUnavailable = 1): Advice {
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable } };
  const says = phrase('advice.rollout');
  if (manager) return managedAdvice(says, { strategy }, subject, manager);
  const command = kubectl(
    subject,
    'patch',
    'deployment',
    subject.name,
    '--type=merge',
    '-p',
    JSON.stringify({ spec: { strategy } }),
  );
  return { says: [says], yaml: toYaml({ strategy }), command };
}

export const unitSentence = ({ container, field, typed, meant }: UnitSlip): Phrase =>
  phrase('advice.correct-unit', { container: container.name, field, typed, meant });

/** For pods of an earlier template than the workload's, whose successors would fit. */
export function adviceOnCorrected(workload: Workload, { pods }: Stuck): Suggestion {
  const names = pods.filter(({ nodeName }) => !nodeName).map(({ name }) => name);
  const values = { workload: workload.name, kind: { plain: workload.kind }, count: names.length };
  return keepsStuckPods(workload)
    ? suggest('next-step', phrase('advice.delete-outdated', values), deleteCommand(workload, names))
    : suggest(
        'wait',
        phrase('advice.rollout-replaces', values),
        kubectl(workload, 'rollout', 'status', `${workload.kind.toLowerCase()}/${workload.name}`),
      );
}
