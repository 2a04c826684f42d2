import type { Cluster } from '../../cluster/cluster.js';
import { TESTED_VERSION, untestedReleaseOf } from '../../cluster/version.js';
import { isUnknown } from '../candidates/requirements.js';
import type { Finding } from '../diagnosis.js';
import { noteOf, type Note } from '../note.js';

const isUncertain = (finding: Finding): boolean =>
  finding.kind === 'unanswered' ||
  finding.kind === 'disagreement' ||
  (finding.kind === 'reported' && finding.cause === 'unknown') ||
  (finding.kind === 'held' && finding.hold.system === 'Kubernetes') ||
  (finding.kind === 'blocker' && isUnknown(finding.blocker));

/** A newer release may be why an answer is uncertain. One that the scheduler `agrees` with needs no such note. */
export function newerClusterNotes(findings: readonly Finding[], agrees: boolean, cluster: Cluster): Note[] {
  const isOfFilters = findings[0]?.kind === 'blocker';
  const version = (findings.some(isUncertain) || (isOfFilters && !agrees)) && untestedReleaseOf(cluster);
  return version
    ? [noteOf('caveat', 'note.newer-cluster', { version: { plain: version }, tested: { plain: TESTED_VERSION } })]
    : [];
}
