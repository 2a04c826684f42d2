export interface Check {
  /** A warning leaves the bot working, with less. */
  state: 'ok' | 'warning' | 'failure';
  finding: string;
  remedy?: string;
}

export const ok = (finding: string): Check => ({ state: 'ok', finding });

export const warning = (finding: string, remedy: string): Check => ({ state: 'warning', finding, remedy });

export const failure = (finding: string, remedy: string): Check => ({ state: 'failure', finding, remedy });
