import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { minBy } from '../common/collections.js';

/** A misspelt key would silently loosen a policy, so it is an error that names the nearest valid one. */
export function strictSection<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return 'must be a map of settings';
      const nearest = minBy(Object.keys(shape), (key) => [
        distance(key.toLowerCase(), String(issue.keys[0]).toLowerCase()),
      ]);
      return `is not a setting. Did you mean ${nearest}?`;
    },
  });
}

/** One value may be written without its brackets. */
export const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess(
    (value) => (Array.isArray(value) || value === null ? value : [value]),
    z.array(item, 'must be a list; write [] for an empty one'),
  );

/** A section with nothing under it is null in YAML. */
export const orEmpty = <Schema extends z.ZodType>(schema: Schema, empty: object): z.ZodType<z.output<Schema>> =>
  z.preprocess((value) => value ?? empty, schema);

export const word = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
export const patterns = listOf(
  word.pipe(
    z
      .string()
      .trim()
      .regex(/^[\w.*/-]+$/, 'must be one name, in which * stands for anything'),
  ),
);
