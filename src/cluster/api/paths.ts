import type { Kind } from '../cluster.js';
import { KINDS } from '../kinds.js';

type Place = { namespace?: string; name?: string; apiVersion?: string };

export function pathOf(kind: Kind, { namespace, name, apiVersion = KINDS[kind].apiVersion }: Place = {}): string {
  const { plural } = KINDS[kind];
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${segments.map(encodeURIComponent).join('/')}`;
}
