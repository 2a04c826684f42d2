import { MIB } from '../../common/read-text.js';
import { filesInTar, TarTooLarge } from '../../common/tar.js';
import { Refusal } from '../refusal.js';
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
  try {
    // Each file may have a folder of its own.
    for await (const file of filesInTar([tarGz], { entries: 2 * limits.files + 1, bytes: limits.bytes })) {
      const path = file.name.replace(/^(\.\/)?[^/]*\/?/, '');
      if (!path) continue;
      if (!isPlainPath(file.name.replace(/^\.\//, ''))) throw new Refusal('outside-repository', name);
      if (files.set(path, await file.read()).size > limits.files) throw new Refusal('too-large', name);
    }
    return files;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(error instanceof TarTooLarge ? 'too-large' : 'unreadable-input', name);
  }
}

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
