import { offLoop, OverLimit, type OffLoop } from '../common/off-loop.js';
import type { YamlWrite } from './edits/yaml-edit.js';
import { Refusal } from './refusal.js';
import type * as Work from './worker.js';

const run = offLoop<typeof Work>('gitops/worker.js');

/** Calls a function of `worker.ts` off the event loop. `input` is whom to blame if that fails. */
export const inWorker =
  (input: string): OffLoop<typeof Work> =>
  (name, ...args) =>
    run(name, ...args).catch((error: Partial<Refusal>) => {
      if (error instanceof OverLimit) throw new Refusal('too-slow', input);
      // Any other error comes from a file of the wrong shape, and its message may quote that file.
      throw error.reason ? new Refusal(error.reason, error.detail) : new Refusal('unreadable-input', input);
    });

/** The map in a file that directs a tool, such as a kustomization or a `Chart.yaml`. */
export const settingsOf = async (text: string | undefined, path: string): Promise<Record<string, unknown>> =>
  text ? inWorker(path)('settingsMapIn', text, path) : {};

/** A text with some writes made in one of its documents. A refusal names it by `name`. */
export const editedYaml = (text: string, writes: readonly YamlWrite[], name: string, document = 0): Promise<string> =>
  inWorker(name)('editYaml', text, document, writes, name);
