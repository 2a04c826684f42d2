import { isRecord } from '../../common/json.js';

type Named = Record<string, unknown> | null;

/** As for `kustomize edit set`, an entry takes the place of the one with its name, and `*` keeps what that had. */
function byName(own: readonly Named[], given: readonly Named[]): Named[] {
  const entries = [...own];
  for (const entry of given) {
    const at = entries.findIndex((one) => one?.['name'] === entry?.['name']);
    const fields = Object.entries(entry ?? {}).map(([key, value]) => [key, value === '*' ? entries[at]?.[key] : value]);
    entries[at < 0 ? entries.length : at] = Object.fromEntries(fields) as Named;
  }
  return entries;
}

/** One field of a kustomization, once Argo CD or Flux has put in what the deployer gives for it. */
export function withOverride(field: string, own: unknown, given: unknown): unknown {
  if (!Array.isArray(given)) return isRecord(own) && isRecord(given) ? { ...own, ...given } : given;
  const lists = [Array.isArray(own) ? own : [], given] as [Named[], Named[]];
  return field === 'images' || field === 'replicas' ? byName(...lists) : lists.flat();
}
