import { asYaml, valuesIn } from '../manifests.js';
import { Refusal } from '../refusal.js';

/** Parsing holds the event loop, for about a second a megabyte. */
const MOST_CHARACTERS = 256 * 1024;

/** The documents of a file that directs a tool, such as a kustomization, as plain JSON with no alias left. */
export function settingsIn(text: string, name: string): unknown[] {
  if (text.length > MOST_CHARACTERS) throw new Refusal('too-large', name);
  const documents = valuesIn(text, name).filter((document) => document !== null);
  try {
    return JSON.parse(asYaml(documents)) as unknown[];
  } catch {
    // An alias to its own parent.
    throw new Refusal('unreadable-input', name);
  }
}
