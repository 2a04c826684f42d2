import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import type { V1PodList, V1Service } from '@kubernetes/client-node';
import type { ControlPlane } from '../cluster/control-plane.js';
import { LOOPBACK } from '../processes.js';
import { API_SERVICE_IP, DNS_SERVICE_IP } from './network.js';

const HEADER_BYTES = 12;
const TYPE_A = 1;

/** Stands in for kube-proxy and CoreDNS: the API server has its usual address, and a Service's name gives a pod's. */
export async function startServices(cluster: ControlPlane): Promise<void> {
  const forwarder = createServer((socket) =>
    pipeline(socket, connect(Number(new URL(cluster.url).port), LOOPBACK), socket, () => {}),
  );
  await once(forwarder.listen(443, API_SERVICE_IP).unref(), 'listening');

  const dns = createSocket('udp4').on('message', (query, { port, address }) => {
    void answer(query, cluster).then((reply) => dns.send(reply, port, address));
  });
  await once(dns.bind(53, DNS_SERVICE_IP).unref(), 'listening');
}

async function readyPodOf(name: string, { request }: ControlPlane): Promise<string | undefined> {
  const [, service, namespace] = /^([\w-]+)\.([\w-]+)\.svc\.cluster\.local$/.exec(name) ?? [];
  if (!service) return undefined;
  const base = `/api/v1/namespaces/${namespace}`;
  const { spec } = await request<V1Service>('GET', `${base}/services/${service}`);
  const selector = Object.entries(spec?.selector ?? {}).map((label) => label.join('='));
  const { items } = await request<V1PodList>('GET', `${base}/pods?labelSelector=${selector.join()}`);
  return items.find(({ status }) => status?.containerStatuses?.every(({ ready }) => ready))?.status?.podIP;
}

/** RFC 1035, section 4.1. */
async function answer(query: Buffer, cluster: ControlPlane): Promise<Buffer> {
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (; query[at]; at += query[at]! + 1) labels.push(query.toString('ascii', at + 1, at + 1 + query[at]!));
  const question = query.subarray(HEADER_BYTES, at + 5);
  const address = await readyPodOf(labels.join('.'), cluster).catch(() => undefined);
  const hasRecord = address !== undefined && query.readUInt16BE(at + 1) === TYPE_A;

  const header = Buffer.alloc(HEADER_BYTES);
  const [found, noSuchName] = [0x8180, 0x8183];
  [query.readUInt16BE(0), address ? found : noSuchName, 1, hasRecord ? 1 : 0].forEach((field, index) =>
    header.writeUInt16BE(field, 2 * index),
  );
  // The question's name, type A, class IN, no caching and four bytes.
  const record = hasRecord ? [0xc0, HEADER_BYTES, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...address.split('.').map(Number)] : [];
  return Buffer.concat([header, question, Buffer.from(record)]);
}
