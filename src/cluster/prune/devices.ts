import type { KubernetesObject, V1NodeSelector, V1Taint, V1Toleration } from '@kubernetes/client-node';
import type {
  AttributeValue,
  Counters,
  Device,
  DeviceClass,
  DeviceRequest,
  DeviceTaintRule,
  ResourceClaim,
  ResourceSlice,
} from '../model/devices.js';
import type { Taint } from '../model/node.js';
import { parseMilli } from '../quantity.js';
import { nameOf, NONE, ownerOf, placeOf, timeOf, toNodeTerms } from './common.js';

// v1beta1 puts a device's fields under `basic`, and a request's on the request itself. Later versions use `exactly`.

type RawSelectors = { cel?: { expression: string } }[];

interface RawAttribute {
  string?: string;
  int?: number | string;
  bool?: boolean;
  version?: string;
}

type RawCounters = Record<string, { value: string }>;

interface RawDevice {
  name: string;
  basic?: RawDevice;
  attributes?: Record<string, RawAttribute>;
  capacity?: Record<string, { value: string }>;
  taints?: V1Taint[];
  consumesCounters?: { counterSet: string; counters?: RawCounters }[];
  nodeName?: string;
  nodeSelector?: V1NodeSelector;
  allowMultipleAllocations?: boolean;
}

interface RawSlice extends KubernetesObject {
  spec: {
    driver: string;
    pool: { name: string; generation?: number; resourceSliceCount?: number };
    nodeName?: string;
    nodeSelector?: V1NodeSelector;
    sharedCounters?: { name: string; counters?: RawCounters }[];
    devices?: RawDevice[];
  };
}

interface RawRequest {
  name: string;
  exactly?: RawRequest;
  firstAvailable?: RawRequest[];
  deviceClassName?: string;
  selectors?: RawSelectors;
  allocationMode?: string;
  count?: number;
  adminAccess?: boolean;
  tolerations?: V1Toleration[];
  capacity?: object;
}

interface RawClaim extends KubernetesObject {
  spec?: { devices?: { requests?: RawRequest[]; constraints?: { matchAttribute?: string; requests?: string[] }[] } };
  status?: {
    allocation?: {
      nodeSelector?: V1NodeSelector;
      devices?: { results?: { driver: string; pool: string; device: string; adminAccess?: boolean }[] };
    };
    reservedFor?: { resource: string; name: string }[];
  };
}

interface RawClass extends KubernetesObject {
  spec?: { selectors?: RawSelectors; extendedResourceName?: string };
}

interface RawTaintRule extends KubernetesObject {
  spec: { deviceSelector?: DeviceTaintRule['selector']; taint: V1Taint };
}

const expressionsOf = (selectors: RawSelectors = []): string[] => selectors.map(({ cel }) => String(cel?.expression));

function attributeValue({ string, int, bool, version }: RawAttribute): AttributeValue {
  if (version !== undefined) return { version: String(version) };
  return int === undefined ? (bool ?? String(string)) : BigInt(int);
}

const taintOf = ({ key, value, effect }: V1Taint): Taint => ({ key, value: value || undefined, effect });

const NO_COUNTERS: Counters = new Map();

function countersOf(
  { driver, pool }: RawSlice['spec'],
  sets: { name: string; counters?: RawCounters }[] = [],
): Counters {
  const amounts = sets.flatMap(({ name, counters = {} }) =>
    Object.entries(counters).map(
      ([counter, { value }]) => [`${driver}/${pool.name}/${name}/${counter}`, parseMilli(value)] as const,
    ),
  );
  return amounts.length > 0 ? new Map(amounts) : NO_COUNTERS;
}

const onlyNode = (name: string): Device['nodeSelector'] => [
  { labels: NONE, fields: [{ key: 'metadata.name', operator: 'In', values: [name] }] },
];

function pruneDevice(raw: RawDevice, slice: RawSlice['spec']): Device {
  const { driver, pool } = slice;
  const {
    attributes = {},
    capacity = {},
    taints,
    consumesCounters,
    allowMultipleAllocations,
    nodeName,
    nodeSelector,
  } = raw.basic ?? raw;
  const qualified = (name: string): string => (name.includes('/') ? name : `${driver}/${name}`);
  // Throws for an amount that is malformed.
  for (const { value } of Object.values(capacity)) parseMilli(value);
  return {
    id: `${driver}/${pool.name}/${raw.name}`,
    driver,
    pool: pool.name,
    name: raw.name,
    attributes: new Map(Object.entries(attributes).map(([name, value]) => [qualified(name), attributeValue(value)])),
    capacity: new Map(Object.entries(capacity).map(([name, { value }]) => [qualified(name), String(value)])),
    taints: taints?.map(taintOf) ?? NONE,
    consumes: countersOf(
      slice,
      consumesCounters?.map(({ counterSet, counters }) => ({ name: counterSet, counters })),
    ),
    nodeSelector: nodeName ? onlyNode(nodeName) : toNodeTerms(nodeSelector),
    isModelled: !allowMultipleAllocations,
  };
}

export const pruneResourceSlice = ({ spec }: RawSlice): ResourceSlice => ({
  pool: `${spec.driver}/${spec.pool.name}`,
  generation: spec.pool.generation ?? 0,
  slicesInPool: spec.pool.resourceSliceCount ?? 1,
  nodeName: spec.nodeName || undefined,
  nodeSelector: toNodeTerms(spec.nodeSelector),
  devices: (spec.devices ?? []).map((device) => pruneDevice(device, spec)),
  counters: countersOf(spec, spec.sharedCounters),
});

export const pruneDeviceTaintRule = ({ metadata, spec }: RawTaintRule): DeviceTaintRule => ({
  name: nameOf(metadata),
  selector: spec.deviceSelector,
  taint: taintOf(spec.taint),
});

export const pruneDeviceClass = ({ metadata, spec }: RawClass): DeviceClass => ({
  name: nameOf(metadata),
  createdAt: timeOf(metadata?.creationTimestamp) ?? 0,
  selectors: expressionsOf(spec?.selectors),
  extendedResource: spec?.extendedResourceName,
});

const alternativesOf = (request: RawRequest): RawRequest[] =>
  request.firstAvailable?.length
    ? request.firstAvailable.map((sub) => ({ ...sub, name: `${request.name}/${sub.name}` }))
    : [{ ...(request.exactly ?? request), name: request.name }];

const pruneRequest = (raw: RawRequest): DeviceRequest => ({
  name: raw.name,
  deviceClass: String(raw.deviceClassName),
  selectors: expressionsOf(raw.selectors),
  count: raw.allocationMode === 'All' ? 'all' : Math.max(raw.count ?? 1, 1),
  adminAccess: raw.adminAccess === true,
  tolerations: raw.tolerations,
});

export function pruneResourceClaim({ metadata, spec, status }: RawClaim): ResourceClaim {
  const requests = (spec?.devices?.requests ?? []).map(alternativesOf);
  const constraints = spec?.devices?.constraints ?? [];
  const { allocation, reservedFor } = status ?? {};
  return {
    ...placeOf(metadata),
    owner: ownerOf(metadata),
    deleting: Boolean(metadata?.deletionTimestamp),
    requests: requests.map((alternatives) => alternatives.map(pruneRequest)),
    constraints: constraints.map((raw) => ({ attribute: raw.matchAttribute ?? '', requests: raw.requests ?? [] })),
    isModelled: constraints.every((raw) => raw.matchAttribute) && !requests.flat().some((raw) => raw.capacity),
    allocation: allocation && {
      nodeSelector: toNodeTerms(allocation.nodeSelector),
      devices: (allocation.devices?.results ?? [])
        .filter(({ adminAccess }) => !adminAccess)
        .map(({ driver, pool, device }) => `${driver}/${pool}/${device}`),
    },
    user: reservedFor?.find(({ resource }) => resource === 'pods')?.name,
  };
}
