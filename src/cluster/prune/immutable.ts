import type { V1StatefulSetSpec } from '@kubernetes/client-node';
import { hashOf } from '../../common/ids.js';
import { pruneClaim } from '../model/storage.js';
import { toSelector } from './common.js';

const sorted = (items: Iterable<unknown> = []): string[] => Array.from(items, (one) => JSON.stringify(one)).sort();

/** Hashes of the fields that no update may change, by name. Those that a spec leaves out are absent. */
export function immutableFieldsOf(spec: Partial<V1StatefulSetSpec> = {}): Record<string, string> {
  const { selector, serviceName, podManagementPolicy, volumeClaimTemplates } = spec;
  const fields = {
    selector: selector && sorted(toSelector(selector)),
    serviceName,
    podManagementPolicy,
    volumeClaimTemplates: volumeClaimTemplates?.map((claim) => {
      const { name, className, size, accessModes, volumeMode } = pruneClaim(claim);
      const labels = sorted(Object.entries(claim.metadata?.labels ?? {}));
      return [name, className, String(size), accessModes, volumeMode, labels];
    }),
  };
  return Object.fromEntries(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, hashOf(value)]] : [])));
}
