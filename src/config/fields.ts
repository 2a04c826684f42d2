import { z } from 'zod';
import { LANGUAGE_CHOICES, languageNamed } from '../i18n/language.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)/g;

const text = (expected: string, pattern: RegExp): z.ZodString => z.string(expected).trim().regex(pattern, expected);

export const duration = text(
  'must be a duration with a unit, such as 90s, 5m or 1h30m',
  new RegExp(`^(${DURATION_PART.source} ?)+$`, 'i'),
).transform((typed) =>
  [...typed.toLowerCase().matchAll(DURATION_PART)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * UNIT_MS[unit]!,
    0,
  ),
);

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
