import { createReadStream } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export const MIB = 1024 * 1024;

/** A file, or standard input for `-`. Stops reading at the limit. The byte-order mark decides the encoding, as PowerShell needs. */
export async function readText(path: string, limitBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (path === '-'
    ? process.stdin
    : createReadStream(path, { highWaterMark: MIB })) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limitBytes) throw new Error(`it is larger than the limit of ${limitBytes / MIB} MiB`);
    chunks.push(chunk);
  }
  return legacyHookDecode(Buffer.concat(chunks), 'utf-8');
}
