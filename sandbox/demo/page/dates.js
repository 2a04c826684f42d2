import { language } from './words.js';

const FORMATS = {
  date: { dateStyle: 'long' },
  date_short: { dateStyle: 'medium' },
  date_long: { dateStyle: 'full' },
  time: { timeStyle: 'short' },
  time_secs: { timeStyle: 'medium' },
};
const SECONDS_PER = { day: 86_400, hour: 3600, minute: 60, second: 1 };

/** Fills the tokens of Slack's date syntax, such as `{date_short_pretty} {time}`, in the reader's zone. */
export function formatDate(epochSeconds, template) {
  const date = new Date(epochSeconds * 1000);
  return template.replace(/\{(\w+?)(_pretty)?\}/g, (token, name, pretty) => {
    if (name === 'ago') return ago(date);
    if (name === 'date_num') return date.toLocaleDateString('sv');
    if (!Object.hasOwn(FORMATS, name)) return token;
    return (pretty && nearbyDay(date)) || date.toLocaleString(language(), FORMATS[name]);
  });
}

const relative = (amount, unit) => new Intl.RelativeTimeFormat(language(), { numeric: 'auto' }).format(amount, unit);
const midnight = (date) => new Date(date).setHours(0, 0, 0, 0);

function nearbyDay(date) {
  const days = Math.round((midnight(date) - midnight(Date.now())) / 1000 / SECONDS_PER.day);
  return Math.abs(days) <= 1 ? relative(days, 'day') : undefined;
}

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = Object.entries(SECONDS_PER).find(([, size]) => Math.abs(seconds) >= size) ?? ['second', 1];
  return relative(Math.trunc(seconds / size), unit);
}
