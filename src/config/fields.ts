import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { minBy } from '../common/collections.js';
import { parseDuration } from '../common/duration.js';
import { LANGUAGE_CHOICES, languageNamed } from '../i18n/language.js';

const A_DURATION = 'must be a duration with a unit, such as 90s, 5m or 1h30m';

export const text = (expected: string, pattern: RegExp): z.ZodString =>
  z.string(expected).trim().regex(pattern, expected);

export const durationField = z.string(A_DURATION).trim().transform(parseDuration).pipe(z.number(A_DURATION));

export const channelId = text(
  "must be a channel id such as C0123456789, not a name; it is at the bottom of the channel's details",
  /^[CG][A-Z0-9_]+$/,
);

export const slackId = text('must be a Slack user id (U…) or user-group id (S…), not a name', /^[UWS][A-Z0-9_]+$/);

export const splitIds = (list: string): string[] => list.split(/[\s,，;]+/).filter(Boolean);

export const language = z
  .string(`must be ${LANGUAGE_CHOICES}`)
  .trim()
  .refine(languageNamed, `must be ${LANGUAGE_CHOICES}`)
  .transform((name) => languageNamed(name)!);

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

/** A section that may be left out or left empty. */
export const optionalSection = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape, z.core.$strict>>> => orEmpty(strictSection(shape), {});

export const optionalList = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  orEmpty(listOf(item), []);

export const flag = z.boolean('must be true or false').default(false);

export const word = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);

const A_PATTERN = 'must be one name, in which * stands for anything';
export const patterns = listOf(word.pipe(text(A_PATTERN, /^[\w.*/-]+$/)));
/** A cluster's name is often a context's, which may hold anything. */
export const clusterPatterns = listOf(word.pipe(text(A_PATTERN, /^[^,，]+$/)));
