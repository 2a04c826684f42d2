import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { MIB } from '../common/read-text.js';
import { Refusal } from './refusal.js';
import type { Files } from './tree.js';

export interface SizeLimits {
  files: number;
  bytes: number;
}

const ARCHIVE_LIMITS: SizeLimits = { files: 50_000, bytes: 100 * MIB };

/** Whether a path leads down from a folder, and nowhere else. */
export const isPlainPath = (path: string): boolean =>
  !path.includes('\0') && path.split('/').every((part) => part !== '' && part !== '.' && part !== '..');

/**
 * The regular files of a gzipped tar, in memory and without the folder at its top, which a chart's package and a
 * forge's archive both have. Links are left out. `name` is whom to blame.
 */
export async function unpack(tarGz: Buffer, name: string, limits = ARCHIVE_LIMITS): Promise<Files> {
  const files = new Map<string, Buffer>();
  const entries = extract();
  const feeding = pipeline([tarGz], createGunzip(), async (chunks: AsyncIterable<Buffer>) => {
    let bytes = 0;
    // Counted before they are parsed, since headers and padding can be made as large as any file.
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > limits.bytes) throw new Refusal('too-large', name);
      if (entries.destroyed) return;
      entries.write(chunk);
    }
    entries.end(undefined);
  }).catch((error: Error) => entries.destroy(error));
  try {
    for await (const entry of entries) {
      const chunks: Buffer[] = [];
      for await (const chunk of entry) chunks.push(chunk as Buffer);
      const path = entry.header.name.replace(/^(\.\/)?[^/]*\/?/, '');
      if (entry.header.type !== 'file' || !path) continue;
      if (!isPlainPath(entry.header.name.replace(/^\.\//, ''))) throw new Refusal('outside-repository', name);
      if (files.set(path, Buffer.concat(chunks)).size > limits.files) throw new Refusal('too-large', name);
    }
    return files;
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal('unreadable-input', name);
  } finally {
    await feeding;
  }
}
