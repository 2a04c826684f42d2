declare module 'semver' {
  const semver: {
    valid(version: string): string | null;
    satisfies(version: string, range: string): boolean;
    maxSatisfying(versions: readonly string[], range: string): string | null;
  };
  export default semver;
}
