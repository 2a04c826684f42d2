import { Refusal } from '../refusal.js';

export const MOST_FILES_LISTED = 50_000;
const MOST_FILES_SEEN = 2_000_000;

/** What manifests, charts and the files that they load are usually called. */
const CONFIGURATION =
  /(\.(ya?ml|json|jsonnet|tpl|txt|env|properties|conf|toml|ini|tgz|lock|helmignore)|(^|\/)Kustomization)$|(^|\/)(charts?|helm|k8s|kubernetes|deploy|manifests|overlays)\//;

/** The files of a repository. Of a monorepo with too many to hold, it keeps only configuration. */
export class Listing<Entry> {
  readonly entries = new Map<string, Entry>();
  private seen = 0;

  constructor(private readonly name: string) {}

  add(path: string, entry: () => Entry): void {
    if (++this.seen === MOST_FILES_LISTED + 1)
      for (const known of this.entries.keys()) if (!CONFIGURATION.test(known)) this.entries.delete(known);
    if (this.seen <= MOST_FILES_LISTED || CONFIGURATION.test(path)) this.entries.set(path, entry());
    if (this.entries.size > MOST_FILES_LISTED || this.seen > MOST_FILES_SEEN) throw new Refusal('too-large', this.name);
  }
}
