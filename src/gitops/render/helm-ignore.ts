import { anyPattern } from '../../common/patterns.js';
import { pathBelow } from '../repository/tree.js';

/**
 * The first of some paths that the `.helmignore` of the chart in `folder` is not known to leave out. A rule with a slash
 * inside or in front counts from the chart's folder, any other matches a name at any depth, and one that ends in a slash
 * matches only folders.
 */
export function firstNotIgnored(paths: readonly string[], folder: string, text: string): string | undefined {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
  // Helm takes the first rule that has a say, and a negated one has a say on nearly everything.
  if (lines.some((line) => line.startsWith('!'))) return paths[0];
  const rules = lines.map((line) => {
    const steps = line
      .split('/')
      .filter(Boolean)
      .map((step) => anyPattern([step]));
    return (all: readonly string[]): boolean => {
      const names = line.endsWith('/') ? all.slice(0, -1) : all;
      return line.slice(0, -1).includes('/')
        ? steps.every((matches, at) => at < names.length && matches(names[at]!))
        : steps.some((matches) => names.some(matches));
    };
  });
  return paths.find((path) => !rules.some((ignores) => ignores(pathBelow(folder, path).split('/'))));
}
