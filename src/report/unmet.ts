import { formatRequirement, formatSelector } from '../cluster/model/selectors.js';
import { sortBy } from '../common/collections.js';
import { amountOf, figureOf } from '../diagnosis/amounts.js';
import { isVolumePlace, type VolumePlace } from '../diagnosis/candidates/requirements.js';
import { namedNode, zonesIn } from '../diagnosis/candidates/scope.js';
import { conflictValues, volumeConflict } from '../diagnosis/evidence/volume-conflict.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { blockerKey, type Blocker, type BlockerOf } from '../scheduler/blocker.js';
import type { Verdict } from '../scheduler/verdicts.js';
import { evidenceOf } from './blockers.js';

function selectorSentence(blocker: BlockerOf<'node-selector'>): Phrase {
  const target = namedNode(blocker.unmet);
  return target
    ? phrase('headline.pinned', { target })
    : phrase('headline.node-selector', { labels: formatSelector(blocker.unmet) });
}

function volumeSentence(blocker: VolumePlace, verdicts: readonly Verdict[]): Phrase {
  const { volume, unmet } = blocker;
  const values = { volume: volume.name, labels: unmet.map(formatRequirement) };
  const conflict = volumeConflict(blocker, verdicts);
  if (conflict)
    return phrase(
      isVolumePlace(conflict) ? 'headline.volumes-apart' : 'headline.volume-conflict',
      conflictValues(blocker, conflict),
    );
  const node = namedNode(unmet);
  if (node) return phrase('headline.data-node-gone', { node, volume: volume.name });
  const zones = zonesIn(unmet);
  return zones.length > 0
    ? phrase('headline.volume-zone', { ...values, zones })
    : phrase('headline.volume-node-affinity', values);
}

function deviceSentence(
  { resource, requested }: BlockerOf<'insufficient-resource'>,
  verdicts: readonly Verdict[],
): Phrase {
  const [largest = 0n] = sortBy(
    verdicts.map(({ node }) => node.allocatable.get(resource) ?? 0n),
    (amount) => [-amount],
  );
  const values = { requested: amountOf(resource, requested), size: figureOf(resource, largest) };
  if (largest >= requested) return phrase('headline.device-conflict', values);
  return phrase(largest > 0n ? 'headline.too-few-devices' : 'headline.no-device', values);
}

function claimSentence(blocker: BlockerOf<'resource-claim'>, verdicts: readonly Verdict[]): Phrase {
  const [variant, values] = evidenceOf(blocker);
  const problems = verdicts.flatMap(({ blockers }) =>
    blockers.filter((one) => blockerKey(one) === blockerKey(blocker)),
  );
  if (blocker.why === 'no-device' && problems.length === verdicts.length) return phrase('headline.no-driver', values);
  const most = problems.reduce((largest, one) => Math.max(largest, 'matching' in one ? one.matching : 0), 0);
  return phrase(`headline.${variant}`, { ...values, matching: most });
}

/** The requirement that no node meets. */
export function unmetSentence(unmet: Blocker, verdicts: readonly Verdict[]): Phrase {
  if (unmet.cause === 'node-selector') return selectorSentence(unmet);
  if (unmet.cause === 'insufficient-resource') return deviceSentence(unmet, verdicts);
  if (unmet.cause === 'resource-claim') return claimSentence(unmet, verdicts);
  if (isVolumePlace(unmet)) return volumeSentence(unmet, verdicts);
  throw new TypeError(`${unmet.cause} is no requirement`);
}
