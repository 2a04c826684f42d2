import { subtle } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import queue from 'p-queue';
import { Budget } from '../../common/budget.js';
import { sumBy } from '../../common/collections.js';
import { MIB } from '../../common/read-text.js';
import { filesInTar, TarTooLarge, type TarFile } from '../../common/tar.js';
import { catchRefusal, Refusal } from '../refusal.js';
import { isPlainPath } from '../repository/archive.js';
import { Listing, MOST_FILES_LISTED } from '../repository/listing.js';
import { isYaml, LARGEST_SEARCHED, type Files, type Tree } from '../repository/tree.js';
import type { Driver, Entry } from './driver.js';

const ARCHIVE_LIMITS = { entries: 4_000_000, bytes: 8192 * MIB };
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

export const isRegular = ({ mode }: Entry): boolean => mode.startsWith('100');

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
  private readonly listings = new LRUCache<string, Map<string, Entry>>({
    max: 64,
    maxSize: 2 * MOST_FILES_LISTED,
    sizeCalculation: ({ size }) => size + 1,
  });

  /** Files and links by their path. */
  async entries({ key, name, driver }: Repository, commit: string): Promise<ReadonlyMap<string, Entry>> {
    const known = this.listings.get(`${key} ${commit}`);
    if (known) return known;
    const listing = new Listing<Entry>(name);
    let count = 0;
    for await (const { path, mode, sha, size } of driver.entries(commit)) {
      if (/^0?40000$/.test(mode)) continue;
      if (!isPlainPath(path)) throw new Refusal('outside-repository', name);
      listing.add(path, () => ({ path, mode, sha, size }));
      if (++count % ENTRIES_A_TURN === 0) await setImmediate();
    }
    const { entries } = listing;
    this.listings.set(`${key} ${commit}`, entries);
    return entries;
  }

  async at(repository: Repository, commit: string): Promise<Tree> {
    const entries = await this.entries(repository, commit);
    const files = [...entries.values()].filter(isRegular);
    await setImmediate();
    return {
      commit,
      sizes: new Map(files.map(({ path, size = 0 }) => [path, size])),
      links: new Set([...entries.values()].filter((entry) => !isRegular(entry)).map(({ path }) => path)),
      readLinks: async (): Promise<Map<string, string>> => {
        const links = [...entries.values()].filter(({ mode }) => mode === '120000');
        const blobs = await this.fetch(repository, commit, links, Infinity);
        return new Map(links.map(({ path, sha }) => [path, String(blobs.get(sha))]));
      },
      history: {
        // For a path, Gitea gives a page of its own size.
        commitsTo: async (folder, most) => (await repository.driver.commitsTo(commit, folder, most)).slice(0, most),
        treeAt: (earlier) => this.at(repository, earlier),
      },
      read: async (paths, largest = Infinity): Promise<Files> => {
        const wanted = paths
          .flatMap((path) => entries.get(path) ?? [])
          .filter((entry) => isRegular(entry) && (entry.size ?? 0) <= largest);
        if (sumBy(wanted, ({ size = 0 }) => size) > MOST_BYTES_READ) throw new Refusal('too-large', repository.name);
        const blobs = await this.fetch(repository, commit, wanted, largest);
        return new Map(wanted.flatMap(({ path, sha }) => (blobs.has(sha) ? [[path, blobs.get(sha)!]] : [])));
      },
    };
  }

  /** A file that turns out larger than `largest` is left out. */
  private async fetch(
    repository: Repository,
    commit: string,
    wanted: Entry[],
    largest: number,
  ): Promise<Map<string, Buffer>> {
    const { name, driver } = repository;
    const found = new Map<string, Buffer>();
    const budget = new Budget(MOST_BYTES_READ);
    const distinct = new Map(wanted.map((entry) => [entry.sha, entry]));
    const keep = (sha: string, bytes: Buffer): void => {
      this.blobs.set(sha, bytes);
      if (!distinct.has(sha) || bytes.length > largest) return;
      if (!budget.spend(bytes.length)) throw new Refusal('too-large', name);
      found.set(sha, bytes);
    };
    const missing = (): Entry[] =>
      [...distinct.values()].filter(({ sha, size = 0 }) => !found.has(sha) && size <= largest);
    for (const { sha } of wanted) if (this.blobs.has(sha)) found.set(sha, this.blobs.get(sha)!);

    if (missing().length > FEW_BLOBS) {
      const entries = await this.entries(repository, commit);
      await readArchive(driver, commit, async (path, file) => {
        const entry = entries.get(path);
        if (!entry || found.has(entry.sha)) return;
        const listed = distinct.get(entry.sha);
        // A proof goes on to search all the YAML, and GitLab.com allows five archives a minute.
        if (!listed && (!isYaml(path) || file.size > LARGEST_SEARCHED || this.blobs.has(entry.sha))) return;
        if (listed && file.size > largest) return void (listed.size ??= file.size);
        if (file.size > MOST_BYTES_READ) throw new Refusal('too-large', name);
        const bytes = await file.read();
        // `.gitattributes` can leave a file out of an archive, or change it there.
        if (await isBlob(bytes, entry.sha)) keep(entry.sha, bytes);
      });
    }

    const rest = missing();
    if (rest.length > MOST_SINGLE_BLOBS) throw new Refusal('too-large', name);
    const calls = new queue.default({ concurrency: CALLS_AT_ONCE });
    const reads = rest.map(({ path, sha }) => async () => {
      const bytes = await driver.blob(sha);
      if (!(await isBlob(bytes, sha))) throw new Refusal('unreadable-input', path);
      keep(sha, bytes);
    });
    // After a failure, the calls that have not begun are not made.
    await calls.addAll(reads).finally(() => calls.clear());
    return found;
  }
}

/** The archive passes by as a stream. If it is too large, damaged or turned off, the wanted files may still be few enough. */
async function readArchive(
  driver: Driver,
  commit: string,
  see: (path: string, file: TarFile) => Promise<void>,
): Promise<void> {
  const result = await catchRefusal(
    driver.archive(commit, async (body) => {
      try {
        for await (const file of filesInTar(body, ARCHIVE_LIMITS)) await see(file.name.replace(/^[^/]*\//, ''), file);
      } catch (error) {
        if (!(error instanceof TarTooLarge || (error as { code?: string }).code === 'Z_DATA_ERROR')) throw error;
      }
    }),
  );
  if (result instanceof Refusal && (result.mayPass || result.reason === 'too-large')) throw result;
}
