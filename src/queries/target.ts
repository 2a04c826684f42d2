export interface Target {
  name: string;
  kind?: string;
  namespace?: string;
}

const KIND_NAMES: Record<string, string> = {
  Pod: 'po|pods?',
  Deployment: 'deploy|deployments?',
  ReplicaSet: 'rs|replicasets?',
  StatefulSet: 'sts|statefulsets?',
  DaemonSet: 'ds|daemonsets?',
  Job: 'jobs?',
  CronJob: 'cj|cronjobs?',
  Rollout: 'ro|rollouts?',
  Workflow: 'wf|workflows?',
};

export const kindNamed = (word: string): string | undefined =>
  Object.entries(KIND_NAMES).find(([, names]) =>
    new RegExp(`^(${names})(\\.(apps|batch|argoproj\\.io))?$`, 'i').test(word),
  )?.[0];

/** Any owner's kind can be asked for, as kubectl takes it: in either number, with or without its API group. */
export function namesKind(word: string, kind: string): boolean {
  const [bare = ''] = word.toLowerCase().split('.');
  return kindNamed(word) === kind || ['', 's', 'es'].some((ending) => bare === kind.toLowerCase() + ending);
}

/** The readings of `NAME`, `KIND/NAME`, `NAMESPACE/NAME` or `NAMESPACE/KIND/NAME`. A namespace may be called `jobs`. */
export function readTarget(text: string): Target[] {
  const [name = '', second, third, ...rest] = text.toLowerCase().split('/').reverse();
  if (!name || rest.length > 0) return [];
  if (second === undefined) return [{ name }];
  if (third !== undefined) return [{ namespace: third, kind: second, name }];
  const readings = [
    { kind: second, name },
    { namespace: second, name },
  ];
  return kindNamed(second) ? readings : readings.reverse();
}
