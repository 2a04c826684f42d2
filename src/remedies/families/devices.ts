import type { Pod } from '../../cluster/model/pod.js';
import { phrase } from '../../i18n/phrase.js';
import type { DeviceProblem } from '../../scheduler/devices/problem.js';
import { kubectl } from '../kubectl.js';
import { suggest, type Proposal } from '../remedy.js';

export function adviceOnDeviceClaim(problem: DeviceProblem, pod: Pod): Proposal {
  const claims = kubectl(pod, 'describe', 'resourceclaims');
  const slices = kubectl({}, 'get', 'resourceslices');
  const slicesInFull = kubectl({}, 'get', 'resourceslices', '-o', 'yaml');
  switch (problem.why) {
    case 'absent':
    case 'deleting':
    case 'not-owned':
      return suggest('correct', phrase('advice.devices.create-claim'), kubectl(pod, 'get', 'resourceclaims'));
    case 'not-created':
      return suggest('correct', phrase('advice.devices.template'), kubectl(pod, 'get', 'resourceclaimtemplates'));
    case 'no-class':
      return suggest('correct', phrase('advice.devices.class'), kubectl({}, 'get', 'deviceclasses'));
    case 'no-device':
    case 'pool-incomplete':
      return suggest('repair-node', phrase('advice.devices.driver'), slices);
    case 'missing-attribute':
      return suggest('correct', phrase('advice.devices.guard'), claims);
    case 'no-match':
    case 'too-few':
    case 'no-combination':
    case 'over-limit':
    case 'constraint-broken':
      return suggest('matching-node', phrase('advice.devices.change-request'), slicesInFull);
    case 'tainted': {
      const { taint, rule } = problem;
      const says = rule
        ? phrase('advice.devices.taint-rule', { taint, rule })
        : phrase('advice.devices.tainted', { taint });
      return suggest('repair-node', says, rule ? kubectl({}, 'describe', 'devicetaintrule', rule) : slicesInFull);
    }
    case 'held':
      return suggest('make-room', phrase('advice.devices.held'), kubectl({}, 'get', 'resourceclaims', '-A'));
    case 'allocated-elsewhere':
      return suggest('make-room', phrase('advice.devices.own-claim'), claims);
    case 'unknown':
      return suggest('correct', phrase('advice.resource-claim'), claims);
  }
}
