import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { projectRoot } from '../paths.js';
import type { RunbookRequest } from '../runbook.js';
import type { Message, SavedSlack } from '../slack/index.js';
import type { Home } from '../slack/workspace.js';
import type { SavedCluster } from './cluster-state.js';
import type { SavedRepository } from './forge-state.js';
import type { MetricShapes } from './metrics.js';
import type { RedisDump } from './redis-dump.js';

const RELEASES = join(projectRoot, 'test/fixtures/released');

/** In place of the stand-in's address, whose port is someone else's by the time of a replay. */
export const SLACK_PLACEHOLDER = 'https://slack.invalid';

/** A host, since threads name the forge without a scheme. */
export const FORGE_PLACEHOLDER = 'forge.invalid';

/** What a release left behind at one instant. */
export interface Remains {
  index: {
    recordedAt: number;
    /** The first message of each thread, by the name that the recording gave it. */
    threads: Record<string, Pick<Message, 'channel' | 'ts'>>;
  };
  cluster: SavedCluster;
  records: RedisDump;
  jobs: RedisDump;
  slack: SavedSlack;
}

/** Of one cluster without keys. Each field is one file. */
export interface Recording extends Remains {
  metrics: MetricShapes;
}

/** Of a receiver, whose cluster is `cluster`, and an agent. */
export interface FleetRecording extends Remains {
  agentCluster: SavedCluster;
  /** By user. */
  homes: Record<string, Home>;
}

/** Of one cluster with keys, a forge and a runbook. */
export interface DeliveryRecording extends Recording {
  repositories: SavedRepository[];
  /** Those that the runbook had received. */
  runbookRequests: RunbookRequest[];
}

/** Environment variables, as the release's `unpend keys` printed them. */
export type FleetKeys = Record<'receiver' | 'agent', Record<string, string>>;

/** Longer JSON than this is compressed, since nobody reads it through. */
const MOST_PLAIN_CHARACTERS = 10_000;

const PARTS = ['index', 'cluster', 'records', 'jobs', 'slack', 'metrics'] as const;

export const releases = (): string[] =>
  readdirSync(RELEASES, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));

export const pathIn = (release: string, ...names: string[]): string => join(RELEASES, release, ...names);

/** From the file of that name, or the one that adds `.gz` to it. */
export function readJson<T>(release: string, name: string): T {
  const path = pathIn(release, name);
  return JSON.parse(String(existsSync(path) ? readFileSync(path) : gunzipSync(readFileSync(`${path}.gz`)))) as T;
}

export async function writeJson(release: string, name: string, value: unknown): Promise<void> {
  const json = JSON.stringify(value);
  if (json.length > MOST_PLAIN_CHARACTERS) return writeFileSync(pathIn(release, `${name}.gz`), gzipSync(json));
  // Prettier keeps a small object on one line, which makes the files a third as long.
  const { format } = await import('prettier');
  writeFileSync(pathIn(release, name), await format(json, { parser: 'json', printWidth: 120 }));
}

export const readRecording = (release: string): Recording =>
  Object.fromEntries(PARTS.map((part) => [part, readJson(release, `${part}.json`)])) as unknown as Recording;

export async function writeRecording(release: string, recording: Recording): Promise<void> {
  for (const part of PARTS) await writeJson(release, `${part}.json`, recording[part]);
}

/** Fleets and keys came with 0.2.0. */
export const fleetReleases = (): string[] => releases().filter((release) => release !== '0.1.0');

/** Pull requests, runbooks and forecasts came with 0.3.0. */
export const deliveryReleases = (): string[] => fleetReleases().filter((release) => release !== '0.2.0');

export function readKeys(release: string): FleetKeys {
  const read = (role: string): Record<string, string> =>
    parseEnv(readFileSync(pathIn(release, 'given/keys', `${role}.env`), 'utf8')) as Record<string, string>;
  return { receiver: read('receiver'), agent: read('agent') };
}

/** Edits the recording as text, which also reaches keys, button values and a form's metadata. */
export const rewrite = <T extends Remains>(recording: T, edit: (json: string) => string): T =>
  JSON.parse(edit(JSON.stringify(recording))) as T;
