import { isRecord } from '../../common/json.js';
import { asYaml, valuesIn } from '../manifests.js';
import { Refusal } from '../refusal.js';

/** What it holds is then worked on, on the event loop. */
const MOST_CHARACTERS = 256 * 1024;

/** The documents of a file that directs a tool, such as a kustomization, as plain JSON with no alias left. */
export function settingsIn(text: string, name: string): unknown[] {
  if (text.length > MOST_CHARACTERS) throw new Refusal('too-large', name);
  const json = asYaml(valuesIn(text, name).filter((document) => document !== null));
  if (json.length > 2 * MOST_CHARACTERS) throw new Refusal('too-large', name);
  return JSON.parse(json) as unknown[];
}

export const settingsMapIn = (text: string, name: string): Record<string, unknown> =>
  settingsIn(text, name).find(isRecord) ?? {};
