import { Refusal } from './refusal.js';

export interface Envelope {
  id: string;
  type: 'slash_commands' | 'interactive' | 'events_api';
  payload: Record<string, unknown>;
  /** 0 the first time it is sent. */
  attempt: number;
}

/** How payloads reach the app. Resolves to the body of its acknowledgement, and gives up when the signal aborts. */
export interface Transport {
  send(envelope: Envelope, signal: AbortSignal): Promise<unknown>;
}

export interface Delivery {
  /** The body of the app's acknowledgement; undefined if it was empty. */
  ack: unknown;
  ackMs: number;
  /** Sends the very same payload again, to the next connection or endpoint. */
  redeliver(): Promise<Delivery>;
}

const ACK_DEADLINE_MS = 3000;

/** Rejects with `operation_timeout` if the app is late, and with `dispatch_failed` if it cannot be reached. */
export async function acknowledgement(transport: Transport, envelope: Envelope): Promise<unknown> {
  const deadline = AbortSignal.timeout(ACK_DEADLINE_MS);
  try {
    return await transport.send(envelope, deadline);
  } catch (error) {
    throw deadline.aborted ? new Refusal('operation_timeout', ['no acknowledgement within 3 s']) : error;
  }
}
