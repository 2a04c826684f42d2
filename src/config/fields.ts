import { z } from 'zod';
import { parseDuration } from '../common/duration.js';
import { LANGUAGE_CHOICES, languageNamed } from '../i18n/language.js';

const A_DURATION = 'must be a duration with a unit, such as 90s, 5m or 1h30m';

const text = (expected: string, pattern: RegExp): z.ZodString => z.string(expected).trim().regex(pattern, expected);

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
