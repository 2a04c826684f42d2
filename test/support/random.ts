import { createHash } from 'node:crypto';

/** The same seed gives the same draws on every machine. */
export function randomFrom(seed: number | string) {
  let draws = 0;
  const fraction = () => createHash('md5').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const int = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  const pick = <T>(items: readonly T[]) => items[int(0, items.length - 1)];
  const chance = (odds: number) => fraction() < odds;
  return {
    int,
    pick,
    chance,
    maybe: <T>(odds: number, make: () => T) => (chance(odds) ? make() : undefined),
    several: <T>(least: number, most: number, make: (at: number) => T) =>
      Array.from({ length: int(least, most) }, (_, at) => make(at)),
    subset: <T>(items: readonly T[], odds: number) => items.filter(() => chance(odds)),
  };
}

export type Random = ReturnType<typeof randomFrom>;
