import { createHmac } from 'node:crypto';
import { Refusal } from './refusal.js';
import type { Envelope, Transport } from './transport.js';

/** Slack's signed requests, spread over the app's replicas as a load balancer would. */
export class SignedHttp implements Transport {
  private readonly endpoints = new Set<string>();
  private turn = 0;

  constructor(private readonly signingSecret: string) {}

  add(baseUrl: string): () => void {
    const endpoint = new URL('/slack/events', baseUrl).href;
    this.endpoints.add(endpoint);
    return () => this.endpoints.delete(endpoint);
  }

  async send(envelope: Envelope, signal: AbortSignal): Promise<unknown> {
    const endpoints = [...this.endpoints];
    const first = this.turn++ % endpoints.length;
    for (const endpoint of [...endpoints.slice(first), ...endpoints.slice(0, first)]) {
      try {
        return await readAck(await fetch(endpoint, { method: 'POST', signal, ...this.sign(envelope) }));
      } catch (error) {
        if (error instanceof Refusal) throw error;
        // Only a replica that certainly did not get the request may be passed over.
        const code = (error as { cause?: { code?: string } }).cause?.code;
        if (code !== 'ECONNREFUSED') throw new Refusal('dispatch_failed', [code ?? String(error)]);
      }
    }
    throw new Refusal('dispatch_failed', ['no endpoint is listening']);
  }

  private sign(envelope: Envelope): { body: string; headers: Record<string, string> } {
    const isEvent = envelope.type === 'events_api';
    const body = encode(envelope);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac('sha256', this.signingSecret).update(`v0:${timestamp}:${body}`).digest('hex');
    const retry = { 'x-slack-retry-num': String(envelope.attempt), 'x-slack-retry-reason': 'http_timeout' };
    const headers = {
      // A kept connection would outlive a killed replica, and hide that its port is closed.
      connection: 'close',
      'content-type': isEvent ? 'application/json' : 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${signature}`,
      ...(isEvent && envelope.attempt > 0 && retry),
    };
    return { body, headers };
  }
}

function encode({ type, payload }: Envelope): string {
  if (type === 'events_api') return JSON.stringify(payload);
  const fields = type === 'interactive' ? { payload: JSON.stringify(payload) } : (payload as Record<string, string>);
  return new URLSearchParams(fields).toString();
}

async function readAck(response: Response): Promise<unknown> {
  const body = await response.text();
  if (!response.ok) throw new Refusal('dispatch_failed', [`HTTP ${response.status}`]);
  if (body === '') return undefined;
  return response.headers.get('content-type')?.includes('json') ? JSON.parse(body) : { text: body };
}
