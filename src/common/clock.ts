/** The bot's only source of the time, in milliseconds since the epoch. */
export interface Clock {
  /** For what the bot itself stamps: clicks, offers and posts. */
  now(): number;
  /** The same moment as the API server counts it, for comparing with the times on its objects. */
  clusterNow(): number;
}
