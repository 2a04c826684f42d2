import type { KubernetesObject, V1NodeSelector } from '@kubernetes/client-node';
import type {
  AttributeValue,
  Device,
  DeviceClass,
  DeviceRequest,
  ResourceClaim,
  ResourceSlice,
} from '../model/devices.js';
import { parseMilli } from '../quantity.js';
import { nameOf, ownerOf, placeOf, timeOf, toNodeTerms } from './common.js';

// v1beta1 puts a device's fields under `basic`, and a request's on the request itself. Later versions use `exactly`.

type RawSelectors = { cel?: { expression: string } }[];

interface RawAttribute {
  string?: string;
  int?: number | string;
  bool?: boolean;
  version?: string;
}

interface RawDevice {
  name: string;
  basic?: RawDevice;
  attributes?: Record<string, RawAttribute>;
  capacity?: Record<string, { value: string }>;
  taints?: unknown[];
  consumesCounters?: unknown[];
  allowMultipleAllocations?: boolean;
}

interface RawSlice extends KubernetesObject {
  spec: {
    driver: string;
    pool: { name: string; generation?: number; resourceSliceCount?: number };
    nodeName?: string;
    nodeSelector?: V1NodeSelector;
    perDeviceNodeSelection?: boolean;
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

const expressionsOf = (selectors: RawSelectors = []): string[] => selectors.map(({ cel }) => String(cel?.expression));

function attributeValue({ string, int, bool, version }: RawAttribute): AttributeValue {
  if (version !== undefined) return { version: String(version) };
  return int === undefined ? (bool ?? String(string)) : BigInt(int);
}

function pruneDevice(raw: RawDevice, { driver, pool, perDeviceNodeSelection }: RawSlice['spec']): Device {
  const { attributes = {}, capacity = {}, taints, consumesCounters, allowMultipleAllocations } = raw.basic ?? raw;
  const qualified = (name: string): string => (name.includes('/') ? name : `${driver}/${name}`);
  // Throws for an amount that is malformed.
  for (const { value } of Object.values(capacity)) parseMilli(value);
  return {
    id: `${driver}/${pool.name}/${raw.name}`,
    driver,
    attributes: new Map(Object.entries(attributes).map(([name, value]) => [qualified(name), attributeValue(value)])),
    capacity: new Map(Object.entries(capacity).map(([name, { value }]) => [qualified(name), String(value)])),
    isModelled: !(taints?.length || consumesCounters?.length || allowMultipleAllocations || perDeviceNodeSelection),
  };
}

export const pruneResourceSlice = ({ spec }: RawSlice): ResourceSlice => ({
  pool: `${spec.driver}/${spec.pool.name}`,
  generation: spec.pool.generation ?? 0,
  slicesInPool: spec.pool.resourceSliceCount ?? 1,
  nodeName: spec.nodeName || undefined,
  nodeSelector: toNodeTerms(spec.nodeSelector),
  devices: (spec.devices ?? []).map((device) => pruneDevice(device, spec)),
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
