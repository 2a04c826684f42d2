import { expect, test } from '@jest/globals';
import { accessOf } from '../../src/config/access.js';
import type { FleetMember } from '../../src/store/fleet-store.js';

const member = (name: string, fields: object = {}): FleetMember => ({
  name,
  isReceiver: name === 'hub',
  channels: {},
  routed: [],
  chosen: {},
  clusterApprovers: [`U-${name}`],
  namespaceApprovers: {},
  ...fields,
});
const limiting = (limits: object, channel = 'C1') => ({ channels: { [channel]: limits } });
const BOTH = ['shop', 'bank'];

test.each<[string, object, object, object]>([
  ['no settings', {}, {}, { sees: BOTH, isAllowed: true, isDefault: true, onlyFor: undefined }],
  ["the receiver's limit", limiting({ namespaces: ['shop'] }), {}, { sees: ['shop'] }],
  ["the agent's own limit", {}, limiting({ namespaces: ['b*'] }), { sees: ['bank'] }],
  ['both limits', limiting({ namespaces: ['shop'] }), limiting({ namespaces: ['bank'] }), { sees: [] }],
  ['other clusters only', limiting({ clusters: ['prod-*'] }), {}, { sees: [], isAllowed: false }],
  ['other defaults', limiting({ defaultClusters: ['hub'] }), {}, { sees: BOTH, isAllowed: true, isDefault: false }],
  ['another channel limited', limiting({ clusters: ['hub'] }, 'C2'), {}, { onlyFor: ['U-edge', 'U-hub'] }],
  ['another channel with defaults', limiting({ defaultClusters: ['hub'] }, 'C2'), {}, { onlyFor: undefined }],
  ['chosen here', {}, { chosen: { C1: ['shop'] } }, { sees: ['shop'], isAllowed: true, onlyFor: undefined }],
  ['chosen only elsewhere', { chosen: { C1: ['shop'] } }, {}, { sees: [], isAllowed: false }],
  ['chosen, and named by a route', { routed: ['C1'] }, { chosen: { C1: ['shop'] } }, { sees: BOTH }],
  ['chosen against its limit', limiting({ namespaces: ['bank'] }), { chosen: { C1: ['shop'] } }, { sees: ['bank'] }],
])('what a channel sees of an agent: %s', (_name, hub, edge, expected) => {
  const fleet = [member('edge', edge), member('hub', hub), member('dev', limiting({ namespaces: [] }))];
  const { limits, onlyFor, ...access } = accessOf('C1', fleet[0], fleet);
  expect({ ...access, onlyFor, sees: BOTH.filter(limits.sees ?? (() => true)) }).toMatchObject(expected);
});
