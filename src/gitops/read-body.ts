import { Refusal } from './refusal.js';

/** Stops reading as soon as the body is too large, and then blames `name`. */
export async function readBody({ body }: Response, mostBytes: number, name: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    if ((size += chunk.length) > mostBytes) throw new Refusal('too-large', name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
