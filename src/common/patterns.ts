/** Matches whole names against patterns in which `*` stands for any run of characters, `/` included. */
export function anyPattern(patterns: readonly string[]): (name: string) => boolean {
  if (patterns.length === 0) return () => false;
  const sources = patterns.map((pattern) => pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*'));
  const regex = new RegExp(`^(?:${sources.join('|')})$`);
  return (name) => regex.test(name);
}
