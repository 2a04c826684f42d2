import { webPageOf, repositoryName } from '../cluster/git-links.js';
import type { GitPlace, GitSource } from '../cluster/git-source.js';
import type { DeployedRepository } from '../cluster/model/gitops.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { clip, type Text } from '../i18n/text.js';
import type { Audience, Translator } from '../i18n/translator.js';

const LONGEST_NAME = 200;

/** Argo CD does not say whether a name is a branch's, and one like `v1.2` hardly is. */
function revisionPhrase({ revision, isPinned }: DeployedRepository): Phrase {
  if (revision === undefined) return phrase('source.default-branch');
  return phrase(isPinned || /^v?\d/.test(revision) ? 'source.revision' : 'source.branch', { revision });
}

/** A span of code that leads somewhere. The label has the host, so that it cannot pass for another. */
const repositorySpan = (place: GitPlace): { code: string; url?: string } => ({
  code: clip(repositoryName(place.repository.url), LONGEST_NAME),
  url: webPageOf(place),
});

/** The places that an audience may be told of. */
export const placesFor = (source: GitSource | undefined, { sees, cluster }: Audience): GitPlace[] =>
  source && (source.cluster ?? cluster) === cluster && (!sees || source.namespaces.some(sees)) ? source.places : [];

/** One sentence for each place. */
export function sourceTexts(source: GitSource | undefined, translator: Translator): Text[] {
  return placesFor(source, translator.audience).map((place) =>
    translator.say(`source.${place.role}`, {
      kind: { plain: source!.kind },
      paths: place.paths.map((path) => path || phrase('source.top')),
      repository: { spans: [repositorySpan(place)] },
      revision: revisionPhrase(place.repository),
    }),
  );
}
