import { KNOWN_KINDS, workloadTraits } from '../cluster/workload-traits.js';

export interface Target {
  name: string;
  kind?: string;
  namespace?: string;
}

export function kindNamed(word: string): string | undefined {
  const bare = word.toLowerCase().replace(/\.(apps|batch|argoproj\.io)$/, '');
  return KNOWN_KINDS.find((kind) =>
    [kind.toLowerCase(), `${kind.toLowerCase()}s`, workloadTraits({ kind }).shortName].includes(bare),
  );
}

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
