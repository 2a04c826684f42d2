import { subtle } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import queue from 'p-queue';
import { uniqueBy } from '../../common/collections.js';
import { MIB } from '../../common/read-text.js';
import { isPlainPath, unpack } from '../archive.js';
import { catchRefusal, Refusal } from '../refusal.js';
import type { Files, Tree } from '../tree.js';
import type { Driver, Entry } from './driver.js';

const MOST_FILES = 50_000;
const MOST_BYTES_READ = 64 * MIB;
/** With more missing than this, one archive is cheaper than a call for each. */
const FEW_BLOBS = 20;
/** Each is a call, of which GitHub allows 5,000 an hour. */
const MOST_SINGLE_BLOBS = 500;
const CALLS_AT_ONCE = 4;
const ENTRIES_A_TURN = 5000;

export interface Repository {
  /** The same name may be on two forges. */
  key: string;
  name: string;
  driver: Driver;
}

const isRegular = ({ mode }: Entry): boolean => mode.startsWith('100');

/** It is hashed off the event loop, so a run of these calls also gives other work its turn. */
async function isBlob(bytes: Buffer, sha: string): Promise<boolean> {
  const object = Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]);
  return Buffer.from(await subtle.digest(sha.length === 64 ? 'SHA-256' : 'SHA-1', object)).toString('hex') === sha;
}

/** Reads commits without a checkout. What it keeps is named by its hash, so it never goes stale. */
export class Trees {
  private readonly blobs = new LRUCache<string, Buffer>({
    maxSize: 32 * MIB,
    sizeCalculation: ({ length }) => length + 256,
  });
  private readonly sizes = new LRUCache<string, number>({ maxSize: 2 * MOST_FILES, sizeCalculation: () => 1 });
  private readonly listings = new LRUCache<string, Map<string, Entry>>({
    max: 64,
    maxSize: 2 * MOST_FILES,
    sizeCalculation: ({ size }) => size + 1,
  });

  /** Files and links by their path. */
  async entries({ key, name, driver }: Repository, commit: string): Promise<ReadonlyMap<string, Entry>> {
    const known = this.listings.get(`${key} ${commit}`);
    if (known) return known;
    const entries = new Map<string, Entry>();
    for await (const { path, mode, sha, size } of driver.entries(commit)) {
      if (/^0?40000$/.test(mode)) continue;
      if (!isPlainPath(path)) throw new Refusal('outside-repository', name);
      if (entries.set(path, { path, mode, sha, size }).size > MOST_FILES) throw new Refusal('too-large', name);
      if (entries.size % ENTRIES_A_TURN === 0) await setImmediate();
    }
    this.listings.set(`${key} ${commit}`, entries);
    return entries;
  }

  async at(repository: Repository, commit: string): Promise<Tree> {
    const entries = await this.entries(repository, commit);
    const files = [...entries.values()].filter(isRegular);
    await this.measure(repository, commit, files);
    await setImmediate();
    return {
      commit,
      sizes: new Map(files.map(({ path, size }) => [path, size!])),
      links: new Set([...entries.values()].filter((entry) => !isRegular(entry)).map(({ path }) => path)),
      history: {
        // For a path, Gitea gives a page of its own size.
        commitsTo: async (folder, most) => (await repository.driver.commitsTo(commit, folder, most)).slice(0, most),
        treeAt: (earlier) => this.at(repository, earlier),
      },
      read: async (paths): Promise<Files> => {
        const wanted = paths.flatMap((path) => entries.get(path) ?? []).filter(isRegular);
        if (wanted.reduce((sum, { size }) => sum + size!, 0) > MOST_BYTES_READ)
          throw new Refusal('too-large', repository.name);
        const blobs = await this.fetch(repository, commit, wanted);
        return new Map(wanted.map(({ path, sha }) => [path, blobs.get(sha)!]));
      },
    };
  }

  /** Where a listing has no sizes, each blob is read once to learn its own. */
  private async measure(repository: Repository, commit: string, files: Entry[]): Promise<void> {
    for (const file of files) file.size ??= this.sizes.get(file.sha);
    const unknown = files.filter(({ size }) => size === undefined);
    const blobs = await this.fetch(repository, commit, unknown);
    for (const file of unknown) this.sizes.set(file.sha, (file.size = blobs.get(file.sha)!.length));
  }

  private async fetch({ name, driver }: Repository, commit: string, wanted: Entry[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    const keep = (sha: string, bytes: Buffer): void => {
      found.set(sha, bytes);
      this.blobs.set(sha, bytes);
    };
    const distinct = uniqueBy(wanted, ({ sha }) => sha);
    const missing = (): Entry[] => distinct.filter(({ sha }) => !found.has(sha));
    for (const { sha } of wanted) if (this.blobs.has(sha)) found.set(sha, this.blobs.get(sha)!);

    if (missing().length > FEW_BLOBS) {
      const archive = await archiveOf(name, driver, commit);
      // `.gitattributes` can leave a file out of an archive, or change it there.
      for (const { path, sha } of missing()) {
        const bytes = archive?.get(path);
        if (bytes && (await isBlob(bytes, sha))) keep(sha, bytes);
      }
    }

    const rest = missing();
    if (rest.length > MOST_SINGLE_BLOBS) throw new Refusal('too-large', name);
    let bytesRead = 0;
    const calls = new queue.default({ concurrency: CALLS_AT_ONCE });
    const reads = rest.map(({ path, sha }) => async () => {
      const bytes = await driver.blob(sha);
      if ((bytesRead += bytes.length) > MOST_BYTES_READ) throw new Refusal('too-large', name);
      if (!(await isBlob(bytes, sha))) throw new Refusal('unreadable-input', path);
      keep(sha, bytes);
    });
    // After a failure, the calls that have not begun are not made.
    await calls.addAll(reads).finally(() => calls.clear());
    return found;
  }
}

/** Nothing if it is too large or the forge has archives turned off: the wanted files may still be few enough. */
async function archiveOf(name: string, driver: Driver, commit: string): Promise<Files | undefined> {
  const files = await catchRefusal(driver.archive(commit).then((bytes) => unpack(bytes, name)));
  if (files instanceof Refusal && files.mayPass) throw files;
  return files instanceof Refusal ? undefined : files;
}
