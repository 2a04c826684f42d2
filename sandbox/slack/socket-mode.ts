import { EventEmitter, once } from 'node:events';
import type { Server } from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { APP } from './directory.js';
import { Refusal } from './refusal.js';
import type { Envelope, Transport } from './transport.js';
import type { Workspace } from './workspace.js';

const PING_INTERVAL_MS = 10_000;

const linkPath = (workspace: Workspace): string => `/link/?ticket=${workspace.socketTicket}`;
export const socketUrl = (workspace: Workspace): string => workspace.url.replace('http', 'ws') + linkPath(workspace);

/** Slack's end of Socket Mode: each payload goes to one connection, in turn. */
export class SocketMode implements Transport {
  private readonly server: WebSocketServer;
  private readonly acks = new Map<WebSocket, EventEmitter>();
  private turn = 0;

  constructor(httpServer: Server, workspace: Workspace) {
    this.server = new WebSocketServer({
      server: httpServer,
      verifyClient: ({ req }: { req: { url?: string } }) => req.url?.startsWith(linkPath(workspace)) ?? false,
    });
    this.server.on('connection', (socket) => this.greet(socket));
  }

  get connections(): number {
    return this.acks.size;
  }

  async send({ id, type, payload, attempt }: Envelope, signal: AbortSignal): Promise<unknown> {
    const connection = [...this.acks][this.turn++ % this.acks.size];
    if (!connection) throw new Refusal('dispatch_failed', ['the app has no open socket']);
    const [socket, acks] = connection;
    const retry = type === 'events_api' && { retry_attempt: attempt, retry_reason: attempt > 0 ? 'timeout' : '' };
    socket.send(JSON.stringify({ envelope_id: id, type, payload, accepts_response_payload: !retry, ...retry }));
    const [body] = (await once(acks, id, { signal })) as [object | undefined];
    // The client sends `{}` for an empty acknowledgement.
    return body && Object.keys(body).length > 0 ? body : undefined;
  }

  refresh(closeAfterMs: number): void {
    for (const socket of this.acks.keys()) {
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'warning' }));
      setTimeout(() => {
        this.acks.delete(socket);
        socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
        // What was sent on it may still be acknowledged.
        setTimeout(() => socket.close(), 3000).unref();
      }, closeAfterMs).unref();
    }
  }

  drop(): void {
    for (const socket of this.acks.keys()) socket.terminate();
    this.acks.clear();
  }

  stop(): void {
    this.drop();
    this.server.close();
  }

  private greet(socket: WebSocket): void {
    const acks = new EventEmitter().setMaxListeners(0);
    const pings = setInterval(() => socket.ping(), PING_INTERVAL_MS).unref();
    this.acks.set(socket, acks);
    socket.on('message', (data: Buffer) => {
      const ack = JSON.parse(data.toString()) as { envelope_id: string; payload?: unknown };
      acks.emit(ack.envelope_id, ack.payload);
    });
    socket.on('error', () => socket.terminate());
    socket.on('close', () => {
      clearInterval(pings);
      this.acks.delete(socket);
      const isAwaited = acks.listenerCount('error') > 0;
      if (isAwaited) acks.emit('error', new Refusal('dispatch_failed', ['the socket closed']));
    });
    const hello = { type: 'hello', num_connections: this.acks.size, connection_info: { app_id: APP.id } };
    socket.send(JSON.stringify(hello));
  }
}
