import { MIB } from '../../common/read-text.js';
import { Refusal } from '../refusal.js';
import type { SizeLimits } from '../repository/archive.js';
import type { Files } from '../repository/tree.js';
import type { RenderJob } from './renderer.js';

/** These limits hold for all that one render reads, taken together. */
export const INPUT_LIMITS: SizeLimits = { files: 5000, bytes: 32 * MIB };

export interface RunLimits {
  seconds: number;
  memoryBytes: number;
  outputBytes: number;
  /** Renders at one time. The rest wait. */
  concurrency: number;
}

export const RUN_LIMITS: RunLimits = { seconds: 20, memoryBytes: 768 * MIB, outputBytes: 16 * MIB, concurrency: 2 };

/** Counts files as they are found, so that too many are refused before they are read. */
export class Allowance {
  private files = 0;
  private bytes = 0;

  constructor(private readonly name: string) {}

  spend(sizes: Iterable<number>): void {
    for (const size of sizes) {
      this.bytes += size;
      if (++this.files > INPUT_LIMITS.files || this.bytes > INPUT_LIMITS.bytes)
        throw new Refusal('too-large', this.name);
    }
  }
}

export const renderJobName = (job: RenderJob): string => (job.tool === 'helm' ? job.release : job.folder || '.');

export function refuseIfTooLarge(job: RenderJob): void {
  const values = job.tool === 'helm' ? job.values : [];
  new Allowance(renderJobName(job)).spend([...sizesOf(job.files), ...values.map(({ length }) => length)]);
}

export const sizesOf = (files: Files): number[] => Array.from(files.values(), ({ length }) => length);
