import type { ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { cel, deviceClass, GPU, heldClaim, resourceClaim, slice } from './devices.js';
import type { Random } from './random.js';

const NIC = 'nic.example.com';
const NUMA = 'topology.example.com/numa';
const ATTRIBUTES = `device.attributes["${GPU}"]`;
const MEMORY = `device.capacity["${GPU}"].memory`;
const SELECTORS = [
  `${ATTRIBUTES}.model == "a100"`,
  `${ATTRIBUTES}.model.matches("^(?i)[AH]100$")`,
  `["l", "h"].exists(letter, ${ATTRIBUTES}.model.lowerAscii().startsWith(letter))`,
  `${ATTRIBUTES}.cores > 100`,
  `${ATTRIBUTES}.model == 100`,
  `${ATTRIBUTES}.?nvlink.orValue(false)`,
  `"nvlink" in ${ATTRIBUTES} && ${ATTRIBUTES}.nvlink`,
  `${ATTRIBUTES}.nvlink || true`,
  `!has(device.attributes["other.example.com"].model)`,
  `${ATTRIBUTES}.driverVersion.isLessThan(semver("1.10.0"))`,
  `${ATTRIBUTES}.driverVersion == semver("v1.10", true)`,
  `cel.bind(v, ${ATTRIBUTES}.driverVersion, v.major() == 1 && v.minor() > 9)`,
  `${MEMORY} == quantity("40960Mi")`,
  `${MEMORY}.sub(quantity("1Gi")).compareTo(quantity("39Gi")) >= 0`,
  `${MEMORY}.asInteger() < 50000000000`,
];

const randomGpu = (r: Random, at: number) => ({
  name: `gpu-${at}`,
  attributes: {
    model: { string: r.pick(['a100', 'h100', 'l4']) },
    cores: { int: r.pick([58, 108]) },
    driverVersion: { version: r.pick(['1.9.0', '1.10.0-rc.1', '1.10.0']) },
    nvlink: r.maybe(0.5, () => ({ bool: r.chance(0.7) })),
    [NUMA]: r.maybe(0.9, () => ({ int: r.int(0, 1) })),
  },
  capacity: { memory: { value: r.pick(['24Gi', '40Gi', '80Gi']) } },
});

function randomAsk(r: Random, mayAskAll: boolean) {
  const deviceClassName = r.chance(0.02) ? 'missing' : r.pick(['gpu', 'gpu', 'gpu', 'large-gpu', 'nic']);
  const selectors = deviceClassName === 'nic' ? [] : r.several(0, 1, () => r.pick(SELECTORS));
  const amount = mayAskAll && r.chance(0.15) ? { allocationMode: 'All' } : { count: r.pick([1, 1, 1, 2, 3]) };
  return { deviceClassName, selectors: cel(...selectors), ...amount };
}

function randomClaim(r: Random, name: string, namespace: string) {
  // No device has this attribute, so the error does not depend on the order in which the scheduler tries them.
  if (r.chance(0.04))
    return resourceClaim(
      name,
      [{ name: 'r0', exactly: { deviceClassName: 'gpu', selectors: cel(`${ATTRIBUTES}.typo`) } }],
      [],
      namespace,
    );
  const isConstrained = r.chance(0.3);
  const requests = r.several(1, 2, (at) => ({
    name: `r${at}`,
    ...(r.chance(0.25)
      ? { firstAvailable: r.several(1, 3, (sub) => ({ name: `s${sub}`, ...randomAsk(r, !isConstrained) })) }
      : { exactly: { ...randomAsk(r, !isConstrained), adminAccess: r.maybe(0.1, () => true) } }),
  }));
  const constraint = { matchAttribute: r.pick([NUMA, `${GPU}/model`]), requests: r.maybe(0.3, () => ['r0']) };
  return resourceClaim(name, requests, isConstrained ? [constraint] : [], namespace);
}

/** Creates classes, devices and claims, and returns the names of the claims in each namespace. */
export async function createRandomDevices(plane: ControlPlane, r: Random, nodeNames: string[], namespaces: string[]) {
  const labels = { 'resource.kubernetes.io/admin-access': 'true' };
  await Promise.all(
    namespaces.map((name) => plane.request('PATCH', `/api/v1/namespaces/${name}`, { metadata: { labels } })),
  );
  const current = r.subset(nodeNames, 0.7).map((name) => {
    const pool = { name, generation: 2, resourceSliceCount: 1 };
    return slice(
      name,
      r.several(1, 5, (at) => randomGpu(r, at)),
      { pool },
    );
  });
  const outdated = r
    .subset(current, 0.2)
    .map(({ spec }) => slice(spec.nodeName, [randomGpu(r, 9)], {}, `${spec.nodeName}-old`));
  const reach = { key: 'metadata.name', operator: 'NotIn', values: [r.pick(nodeNames)] };
  const nics = slice(
    'fabric',
    r.several(1, 3, (at) => ({ name: `nic-${at}`, attributes: { [NUMA]: { int: r.int(0, 1) } } })),
    {
      driver: NIC,
      nodeName: undefined,
      ...(r.chance(0.5) ? { allNodes: true } : { nodeSelector: { nodeSelectorTerms: [{ matchFields: [reach] }] } }),
    },
  );
  const held = current.flatMap(({ spec: { nodeName, devices } }) =>
    r
      .subset<any>(devices, 0.25)
      .map(({ name }) => heldClaim(`${nodeName}-${name}`, nodeName, name, r.pick(namespaces))),
  );
  const open = namespaces.flatMap((namespace) => r.several(8, 12, (at) => randomClaim(r, `devices-${at}`, namespace)));
  const large = { selectors: cel(`device.driver == "${GPU}"`, `${MEMORY}.isGreaterThan(quantity("30Gi"))`) };
  const classes = [deviceClass('gpu'), deviceClass('large-gpu', GPU, large), deviceClass('nic', NIC)];
  await Promise.all([...classes, ...current, ...outdated, nics, ...held, ...open].map(plane.create));
  await Promise.all(
    held.map(({ metadata: { namespace, name }, status }) =>
      plane.request('PATCH', `/apis/resource.k8s.io/v1/namespaces/${namespace}/resourceclaims/${name}/status`, {
        status,
      }),
    ),
  );
  return (namespace: string): string[] =>
    [...open, ...held.slice(0, 4)]
      .filter(({ metadata }) => metadata.namespace === namespace)
      .map(({ metadata }) => metadata.name);
}
