export const GPU = 'gpu.example.com';

const object = (kind: string, metadata: object, rest: object): any => ({
  apiVersion: 'resource.k8s.io/v1',
  kind,
  metadata,
  ...rest,
});

export const cel = (...expressions: string[]) => expressions.map((expression) => ({ cel: { expression } }));

export const deviceClass = (name: string, driver = GPU, spec = {}) =>
  object('DeviceClass', { name }, { spec: { selectors: cel(`device.driver == "${driver}"`), ...spec } });

export const gpu = (name: string, model = 'a100', rest = {}) => ({
  name,
  attributes: { model: { string: model }, driverVersion: { version: '1.10.0' }, cores: { int: 108 } },
  capacity: { memory: { value: '40Gi' } },
  ...rest,
});

export const slice = (nodeName: string, devices: object[], spec = {}, name = nodeName) =>
  object(
    'ResourceSlice',
    { name },
    {
      spec: { driver: GPU, nodeName, pool: { name: nodeName, generation: 1, resourceSliceCount: 1 }, devices, ...spec },
    },
  );

export const request = (name: string, exactly = {}) => ({ name, exactly: { deviceClassName: 'gpu', ...exactly } });

export const resourceClaim = (
  name: string,
  requests: object[] = [request('r')],
  constraints?: object[],
  namespace = 'default',
) => object('ResourceClaim', { name, namespace }, { spec: { devices: { requests, constraints } } });

/** A claim that holds one device of a node's own pool, for the pod `holds-NAME`. */
export const heldClaim = (name: string, nodeName: string, device: string, namespace = 'default') => ({
  ...resourceClaim(name, undefined, undefined, namespace),
  status: {
    allocation: {
      devices: { results: [{ request: 'r', driver: GPU, pool: nodeName, device }] },
      nodeSelector: {
        nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }],
      },
    },
    reservedFor: [{ resource: 'pods', name: `holds-${name}`, uid: '00000000-0000-4000-8000-000000000000' }],
  },
});

export const claiming = (...names: string[]) => ({
  resourceClaims: names.map((name, at) => ({ name: `claim-${at}`, resourceClaimName: name })),
});
