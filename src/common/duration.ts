const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
const WEEK_MS = 7 * DAY_MS;

const UNIT_MS: Record<string, number> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: HOUR_MS,
  hour: HOUR_MS,
  小时: HOUR_MS,
  d: DAY_MS,
  day: DAY_MS,
  天: DAY_MS,
  w: WEEK_MS,
  week: WEEK_MS,
  周: WEEK_MS,
};
const PART = /(\d+(?:\.\d+)?) ?(?:(hour|day|week)s?|(ms|[smhdw天周]|小时)) ?/gy;

/** Reads `90s`, `1h30m`, `2 weeks` or `7天` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  const parts = [...text.toLowerCase().matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('').length < text.length) return undefined;
  return parts.reduce((sum, [, amount, word, letter]) => sum + Number(amount) * UNIT_MS[word ?? letter!]!, 0);
}

/** A time to look back over. Less than an hour is refused, because whoever types `3m` there probably means months. */
export function parsePeriod(text: string): number | undefined {
  const ms = parseDuration(text) ?? 0;
  return ms >= HOUR_MS && ms < 10_000 * WEEK_MS ? ms : undefined;
}
