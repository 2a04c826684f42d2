const HOURS: Record<string, number> = { h: 1, d: 24, w: 7 * 24, 小时: 1, 天: 24, 周: 7 * 24 };

/** `12h`, `30d`, `2 weeks` or `7天`, in milliseconds. */
export function parsePeriod(text: string): number | undefined {
  const [, count, unit = ''] = /^(\d{1,4}) ?(h|d|w|小时|天|周)(?:ours?|ays?|eeks?)?$/.exec(text) ?? [];
  return Number(count) * HOURS[unit]! * 3_600_000 || undefined;
}
