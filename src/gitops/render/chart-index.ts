import { z } from 'zod';
import semver from 'semver';
import { valueIn } from '../../cluster/compare.js';
import { MIB } from '../../common/read-text.js';
import { parseYaml } from '../../common/yaml.js';
import { Refusal } from '../refusal.js';

const MOST_PARSED = 4 * MIB;

const indexShape = z.object({ entries: z.record(z.string(), z.unknown()) });
const releaseShape = z.object({
  version: z.string(),
  urls: z.array(z.string()).catch([]),
  digest: z.string().catch(''),
});
type Release = z.infer<typeof releaseShape>;

/** Helm's ranges may join their parts with commas. */
export const chosen = (versions: readonly string[], range: string): string | null =>
  versions.includes(range) ? range : semver.maxSatisfying(versions, range.replaceAll(',', ' '));

/** An index may be too large to parse whole. As Helm writes one, a chart's part ends at the next key of its depth. */
function releasesIn(index: string, name: string): Release[] {
  const start = index.indexOf(`\n  ${name}:\n`);
  const rest = index.slice(start + 1);
  const text = start < 0 ? index : `entries:\n${rest.slice(0, /\n( {2})?[^\s#-]/.exec(rest)?.index)}`;
  if (text.length > MOST_PARSED) throw new Refusal('too-large', 'index.yaml');
  try {
    return z.array(releaseShape).parse(valueIn(indexShape.parse(parseYaml(text, 'text')[0]).entries, [name]) ?? []);
  } catch {
    throw new Refusal('unreadable-input', 'index.yaml');
  }
}

/** Where a Helm repository's `index.yaml` says that the best version in a range is. */
export function releaseIn(index: Buffer, name: string, range: string): { url?: string; digest: string } | undefined {
  const releases = releasesIn(index.toString(), name);
  const versions = releases.map(({ version }) => version);
  const best = chosen(versions, range);
  const release = releases.find(({ version }) => version === best);
  return release && { url: release.urls[0], digest: release.digest };
}
