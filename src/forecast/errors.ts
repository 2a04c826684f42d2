import { phrase, type Key, type Phrase, type Values } from '../i18n/phrase.js';

/** A question that cannot be answered as it was put. */
export class ForecastError extends Error {
  readonly says: Phrase;

  constructor(key: Key, values?: Values) {
    super(key);
    this.says = phrase(key, values);
  }
}

/** The most pods that a forecast makes or evicts. A DaemonSet's are not counted, since each has only one node to try. */
export const MOST_PODS = 5_000;

export function refuseIfTooMany(pods: number): void {
  if (pods > MOST_PODS) throw new ForecastError('forecast.error.too-many-pods', { pods, most: MOST_PODS });
}
