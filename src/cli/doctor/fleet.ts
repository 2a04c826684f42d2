import { formatPublicKey } from '../../config/keys.js';
import type { Settings } from '../../config/settings.js';
import { isBehind, type FleetMember } from '../../store/fleet-store.js';
import { failure, ok, warning, type Check } from './check.js';

const MAKE_KEYS = 'Run `unpend keys` for the receiver and `unpend keys --agent` for each agent; see docs/fleet.md.';
const FORGEABLE = 'may change its cluster and has no keys, so whoever can write to Redis can approve';

const NO_RECEIVER = warning(
  'no receiver of this Slack app has used this Redis, so no question reaches this agent',
  "Start the receiver, and check that REDIS_URL and SLACK_BOT_TOKEN are the same as the receiver's.",
);

function checkKeys(
  { UNPEND_ROLE: role, UNPEND_RECEIVER_KEYS: keys }: Settings,
  mayWrite: boolean,
  others: readonly FleetMember[],
): Check[] {
  if (!keys) {
    if (mayWrite && role === 'agent') return [failure(`this agent ${FORGEABLE}`, MAKE_KEYS)];
    return mayWrite && others.length > 0 ? [warning(`this receiver ${FORGEABLE}`, MAKE_KEYS)] : [];
  }
  const known = keys.map(formatPublicKey);
  const unknownSigners = others.filter(({ isReceiver, signsWith = '' }) => isReceiver && !known.includes(signsWith));
  return [
    ok('approvals need a signed click and a sealed offer'),
    ...unknownSigners.map(({ name }) =>
      failure(`the receiver ${name} does not sign with a key in UNPEND_RECEIVER_KEYS`, MAKE_KEYS),
    ),
  ];
}

const behind = ({ name, isReceiver }: FleetMember): Check =>
  failure(
    `the ${isReceiver ? 'receiver' : 'agent'} ${name} is behind: it runs 0.3.0 or earlier, so no question or click passes between it and this release`,
    `Upgrade ${name} too; see docs/upgrading.md. If it is retired, run \`unpend forget ${name}\`.`,
  );

/** `others` is absent if the fleet could not be read. */
export function checkFleet(settings: Settings, mayWrite: boolean, others: readonly FleetMember[] | undefined): Check[] {
  const lacksReceiver = settings.UNPEND_ROLE === 'agent' && others?.every(({ isReceiver }) => !isReceiver);
  const names = (others ?? []).map(({ name }) => name).sort();
  return [
    ...(names.length > 0 ? [ok(`with ${names.join(', ')}`)] : []),
    ...(others ?? []).filter(isBehind).map(behind),
    ...(lacksReceiver ? [NO_RECEIVER] : []),
    ...checkKeys(settings, mayWrite, others ?? []),
  ];
}
