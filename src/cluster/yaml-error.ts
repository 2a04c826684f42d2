/**
 * Where a YAML text is wrong, and how. js-yaml's message quotes the lines around the place, and its reason may go on to
 * quote an alias or a tag, which is what it takes a password for that begins with `*` or `!`.
 */
export function yamlMistake(error: unknown, linesBefore = 0): string | undefined {
  const { reason = '', mark } = error as { reason?: string; mark?: { line: number } };
  const [words] = reason.split(/ ?[!"]|: /, 1);
  return mark ? `line ${linesBefore + mark.line + 1}: ${words}` : words || undefined;
}
