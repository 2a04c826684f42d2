import { createHmac, timingSafeEqual } from 'node:crypto';
import { parseIfJson } from '../common/json.js';

/** Proves that this cluster wrote a record, under this very key. The proof is one more field, so others can still read it. */
export class Seal {
  constructor(private readonly secret: string) {}

  close(key: string, record: object): string {
    return JSON.stringify({ ...record, seal: this.digest(key, record) });
  }

  /** Nothing if the record has been changed, moved or made by someone else. */
  open(key: string, json: string): object | undefined {
    const { seal, ...record } = parseIfJson<{ seal?: unknown }>(json) ?? {};
    const [given, expected] = [
      Buffer.from(typeof seal === 'string' ? seal : ''),
      Buffer.from(this.digest(key, record)),
    ];
    return given.length === expected.length && timingSafeEqual(given, expected) ? record : undefined;
  }

  private digest(key: string, record: object): string {
    return createHmac('sha256', this.secret)
      .update(JSON.stringify([key, record]))
      .digest('base64url');
  }
}
