import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../paths.js';
import type { Message, SavedSlack } from '../slack/index.js';
import type { SavedCluster } from './cluster-state.js';
import type { MetricShapes } from './metrics.js';
import type { RedisDump } from './redis-dump.js';

const RELEASES = join(projectRoot, 'test/fixtures/released');

/** In place of the stand-in's address, whose port is someone else's by the time of a replay. */
export const SLACK_PLACEHOLDER = 'https://slack.invalid';

/** What a release left behind at one instant. Each field is one JSON file. */
export interface Recording {
  index: {
    recordedAt: number;
    /** The first message of each thread, by the name that the recording gave it. */
    threads: Record<string, Pick<Message, 'channel' | 'ts'>>;
  };
  cluster: SavedCluster;
  records: RedisDump;
  jobs: RedisDump;
  slack: SavedSlack;
  metrics: MetricShapes;
}

const PARTS = ['index', 'cluster', 'records', 'jobs', 'slack', 'metrics'] as const;

export const releases = (): string[] =>
  readdirSync(RELEASES, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));

export const pathIn = (release: string, ...names: string[]): string => join(RELEASES, release, ...names);

export const readJson = <T>(release: string, ...names: string[]): T =>
  JSON.parse(readFileSync(pathIn(release, ...names), 'utf8')) as T;

/** Prettier keeps a small object on one line, which makes the files a third as long. */
export async function writeJson(release: string, name: string, value: unknown): Promise<void> {
  const { format } = await import('prettier');
  writeFileSync(pathIn(release, name), await format(JSON.stringify(value), { parser: 'json', printWidth: 120 }));
}

export const readRecording = (release: string): Recording =>
  Object.fromEntries(PARTS.map((part) => [part, readJson(release, `${part}.json`)])) as unknown as Recording;

export async function writeRecording(release: string, recording: Recording): Promise<void> {
  for (const part of PARTS) await writeJson(release, `${part}.json`, recording[part]);
}

/** Edits the recording as text, which also reaches keys, button values and a form's metadata. */
export const rewrite = (recording: Recording, edit: (json: string) => string): Recording =>
  JSON.parse(edit(JSON.stringify(recording))) as Recording;
