import type { GitPlace } from './git-source.js';

/** Their pages are known to be at the address that SSH uses. */
const PUBLIC_FORGES = ['github.com', 'gitlab.com', 'bitbucket.org', 'codeberg.org'];

/** What comes between a repository and a revision, by the name of the host. Any other host gets the repository's page. */
const TREE_ROUTES: [RegExp, string][] = [
  [/(^|\.)github\./, 'tree'],
  [/(^|\.)gitlab\./, '-/tree'],
  [/(^|\.)(gitea|forgejo|codeberg)\.|^bitbucket\.org$/, 'src'],
];

const LONGEST_LINK = 500;

/** Without the scheme and `.git`, and alike for an scp-like address. */
export const repositoryName = (url: string): string =>
  (url.includes('://') ? url.replace(/^.*?:\/\//, '') : url.replace(/:(?!\d+\/)\/?/, '/')).replace(/(\.git)?\/?$/, '');

/** Only characters that mean nothing in Slack's markup or a terminal are left as they are. */
const encoded = (path: string): string =>
  path.replace(/[^\w./~-]/gu, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );

/** The web page of a place, if its repository has one. */
export function webPageOf({ role, repository: { url, revision }, paths }: GitPlace): string | undefined {
  const [, host, name] = /^([a-z\d.-]+(?::\d+)?)\/([\w./~%-]+)$/i.exec(repositoryName(url)) ?? [];
  const [scheme] = /^https?:/.exec(url) ?? (PUBLIC_FORGES.includes(host!) ? ['https:'] : []);
  if (role === 'chart' || !host || !scheme) return undefined;
  const home = `${scheme}//${host}/${name}`;
  const [, route] = TREE_ROUTES.find(([pattern]) => pattern.test(host)) ?? [];
  // The last values file wins. A glob, a range of versions or `..` has no page.
  const rest = `${revision ?? 'HEAD'}/${paths.at(-1)}`.replace(/\/$/, '');
  const hasPage = route && (revision ?? route !== 'src') && !/[*^~<>= ]|(^|\/)\.\.(\/|$)/.test(rest);
  return [...(hasPage ? [`${home}/${route}/${encoded(rest)}`] : []), home].find(({ length }) => length <= LONGEST_LINK);
}
