import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { V1Node, V1NodeList } from '@kubernetes/client-node';
import { poolNameOf, zoneOf } from '../src/cluster/pools.js';
import { pruneNode } from '../src/cluster/prune/node.js';
import type { ControlPlane } from './cluster/control-plane.js';

export interface RunbookRequest {
  idempotencyKey: string;
  addNodes: { pool: string; zone?: string; count: number }[];
}

export interface LocalRunbook {
  url: string;
  secret: string;
  /** Those whose signature was right, repeats included. */
  requests: RunbookRequest[];
  /** `drop` closes the connection, and `hang` leaves it open. */
  reply: number | 'drop' | 'hang';
  addsNodes: boolean;
  stop(): Promise<void>;
}

/** A new node of the same labels, taints and size, as a pool would make it. */
export const copyOfNode = ({ metadata, spec, status }: V1Node, name: string): V1Node => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { ...metadata!.labels, 'kubernetes.io/hostname': name } },
  spec: { taints: spec?.taints?.filter(({ key }) => !key.startsWith('node.kubernetes.io/')) },
  status: {
    allocatable: status!.allocatable,
    capacity: status!.capacity,
    conditions: [{ type: 'Ready', status: 'True' }],
  },
});

async function addNodes(plane: ControlPlane, { idempotencyKey, addNodes: wanted }: RunbookRequest): Promise<void> {
  const { items } = await plane.request<V1NodeList>('GET', '/api/v1/nodes');
  const nodes = wanted.flatMap(({ pool, zone, count }, group) => {
    const like = items.find((node) => poolNameOf(pruneNode(node)) === pool && zoneOf(pruneNode(node)) === zone)!;
    const prefix = `${pool}-${idempotencyKey
      .toLowerCase()
      .replace(/[^a-z\d]/g, '')
      .slice(0, 4)}${group}`;
    return Array.from({ length: count }, (_none, at) => copyOfNode(like, `${prefix}-${at}`));
  });
  await plane.create(nodes);
}

/** Stands in for a company's automation: it checks the signature, and adds Node objects to the control plane. */
export async function startRunbook(plane: ControlPlane): Promise<LocalRunbook> {
  const server = createServer((request, response) => {
    void text(request).then(async (body) => {
      const signed = `${String(request.headers['x-unpend-timestamp'])}.${body}`;
      const signature = `v1=${createHmac('sha256', runbook.secret).update(signed).digest('hex')}`;
      if (request.headers['x-unpend-signature'] !== signature) return void response.writeHead(401).end();
      const asked = JSON.parse(body) as RunbookRequest;
      runbook.requests.push(asked);
      if (runbook.reply === 'drop') response.destroy();
      else if (runbook.reply !== 'hang') response.writeHead(runbook.reply, { location: '/elsewhere' }).end();
      return runbook.addsNodes ? addNodes(plane, asked) : undefined;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const runbook: LocalRunbook = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/add-nodes`,
    secret: randomBytes(16).toString('hex'),
    requests: [],
    reply: 202,
    addsNodes: true,
    stop() {
      server.closeAllConnections();
      return new Promise((resolve) => void server.close(() => resolve()));
    },
  };
  return runbook;
}
