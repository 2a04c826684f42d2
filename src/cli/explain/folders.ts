import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { decode, MIB, readText } from '../../common/read-text.js';

const MOST = { files: 20_000, bytes: 500 * MIB, unpacked: 4096 * MIB };

export interface File {
  path: string;
  text: string;
  /** It was found in a folder or an archive, among files that may be anything. */
  isFound?: boolean;
}

/** A file that begins with `._` is macOS's note on another. */
const isYamlOrJson = (path: string): boolean => /\.(json|ya?ml)$/i.test(path) && !/(^|\/)(\._|\.git\/)/.test(path);

/** Picks the files of a folder or an archive by their paths. */
type Filter = (path: string) => boolean;

/** Counts what is about to be read, and throws before a limit is passed. */
function limiter(): (bytes: number) => void {
  const total = { files: 0, bytes: 0 };
  return (bytes) => {
    if (++total.files > MOST.files) throw new Error(`it holds more than ${MOST.files} YAML and JSON files`);
    if ((total.bytes += bytes) > MOST.bytes)
      throw new Error(`its YAML and JSON files come to more than ${MOST.bytes / MIB} MiB`);
  };
}

async function inFolder(folder: string, isRead: Filter): Promise<File[]> {
  const count = limiter();
  const paths: string[] = [];
  for (const name of (await readdir(folder, { recursive: true })).filter(isRead).sort()) {
    const found = await stat(join(folder, name));
    if (!found.isFile()) continue;
    count(found.size);
    paths.push(join(folder, name));
  }
  const files: File[] = [];
  for (const path of paths)
    files.push({ path, text: await readText(path, () => ({ bytes: MOST.bytes, of: 'a dump' })), isFound: true });
  return files;
}

async function inArchive(archive: string, isRead: Filter): Promise<File[]> {
  const count = limiter();
  const files: File[] = [];
  let unpacked = 0;
  // A failure of any stage ends the loop below with its error.
  for await (const entry of pipeline(createReadStream(archive), createGunzip(), extract(), () => {})) {
    const { name, type, size } = entry.header;
    if ((unpacked += size) > MOST.unpacked) throw new Error(`it unpacks to more than ${MOST.unpacked / MIB} MiB`);
    if (type !== 'file' || !isRead(name)) entry.resume();
    else {
      count(size);
      files.push({ path: `${archive}/${name}`, text: decode([await buffer(entry)]), isFound: true });
    }
  }
  return files;
}

/** The file itself, or the YAML and JSON files of a folder or a `.tar.gz`. */
export async function filesAt(
  path: string,
  limitFor: Parameters<typeof readText>[1],
  isSkipped?: Filter,
): Promise<File[]> {
  const isArchive = /\.(tar\.gz|tgz)$/.test(path);
  if (!isArchive && (path === '-' || !(await stat(path)).isDirectory()))
    return [{ path, text: await readText(path, limitFor) }];
  const files = await (isArchive ? inArchive : inFolder)(path, (name) => isYamlOrJson(name) && !isSkipped?.(name));
  if (files.length === 0) throw new Error('it holds no YAML or JSON file');
  return files;
}
