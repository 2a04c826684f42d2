import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { MIB } from './read-text.js';

export interface TarLimits {
  /** Folders, links and empty files count too. */
  entries: number;
  /** Once unpacked, with the headers. */
  bytes: number;
}

export class TarTooLarge extends Error {}

/** The regular files of a gzipped tar that `isWanted` picks. It may throw, to refuse the archive before a file is read. */
export async function* filesInTar(
  tarGz: Iterable<Buffer> | AsyncIterable<Buffer>,
  limits: TarLimits,
  isWanted: (name: string, size: number) => boolean,
): AsyncGenerator<{ name: string; bytes: Buffer }> {
  const tooLarge = new TarTooLarge(`it unpacks to more than ${limits.bytes / MIB} MiB`);
  // Bytes are counted before they are parsed, since headers and padding can be made as large as any file.
  async function* counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > limits.bytes) throw tooLarge;
      yield chunk;
    }
  }
  const entries = extract();
  // A failure of any stage ends the loop below with its error.
  pipeline(tarGz, createGunzip(), counted, entries, () => {});
  let count = 0;
  for await (const entry of entries) {
    const { name, type, size } = entry.header;
    if (++count > limits.entries) throw new TarTooLarge(`it holds more than ${limits.entries} files and folders`);
    if (size > limits.bytes) throw tooLarge;
    if (type === 'file' && isWanted(name, size)) yield { name, bytes: await buffer(entry) };
    else entry.resume();
  }
}
