import type { Cluster } from './cluster.js';

/** The newest Kubernetes whose scheduler the filters have been compared with. */
export const TESTED_VERSION = '1.34';

/** `1.36` from `v1.36.2-eks-4f4795d`. */
const releaseOf = (version: string): string | undefined => /^v?(\d{1,3}\.\d{1,3})\b/.exec(version)?.[1];

export const byRelease = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** The newest release among some versions, if that is newer than the one tested. */
export const untestedRelease = (versions: Iterable<string>): string | undefined =>
  [...versions]
    .flatMap((version) => releaseOf(version) ?? [])
    .filter((release) => byRelease(release, TESTED_VERSION) > 0)
    .sort(byRelease)
    .at(-1);

/** A dump does not hold the server's version, and no kubelet is newer than its server. */
export const untestedReleaseOf = ({ nodes }: Cluster): string | undefined =>
  untestedRelease(new Set(Array.from(nodes.values(), ({ kubeletVersion = '' }) => kubeletVersion)));
