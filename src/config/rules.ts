import type { KeyObject } from 'node:crypto';
import type { Labels } from '../cluster/model/selectors.js';
import type { Subject } from '../cluster/model/workload.js';
import type { ExpectedWait } from '../diagnosis/diagnosis.js';
import type { Language } from '../i18n/language.js';
import type { Risk } from '../remedies/hazards.js';
import type { FixPolicy } from '../remedies/policy.js';
import type { ChannelSettings } from '../store/fleet-store.js';
import type { SettingsFile } from './settings-file.js';

export type Match = (subject: Subject, labels: Labels) => boolean;

export type Route = Pick<SettingsFile['routes'][number], 'channel' | 'language' | 'mention' | 'mentionWhen'> & {
  matches: Match;
  afterMs: number;
};

/** What the operator has decided, from the environment and the settings file. */
export interface Rules extends Pick<SettingsFile, 'namespaceRouting' | 'runbooks' | 'pullRequests'> {
  clusterName: string;
  command: string;
  language: Language;
  policy: FixPolicy;
  clusterApprovers: readonly string[];
  namespaceApprovers: ReadonlyMap<string, readonly string[]>;
  highRiskApprovals: number;
  offerLifetimeMs: number;
  alertAfterMs: number;
  /** The first that matches wins. */
  routes: readonly Route[];
  ignored: readonly Match[];
  quietForMs: Record<ExpectedWait, number>;
  channels: Record<string, ChannelSettings>;
  keepIncidentsMs: number;
  isReceiver: boolean;
  signingKey?: KeyObject;
  /** With these, a decision counts only if one of them signed it. */
  receiverKeys?: readonly KeyObject[];
}

/** A namespace's own approvers decide only low-risk changes that touch no other namespace. */
export function approversFor(rules: Rules, risk: Risk, namespaces: readonly string[]): string[] {
  const [only, ...others] = new Set(namespaces);
  const local =
    risk === 'low' && only !== undefined && others.length === 0 ? rules.namespaceApprovers.get(only) : undefined;
  return [...rules.clusterApprovers, ...(local ?? [])];
}

export const approvalsNeeded = (rules: Rules, risk: Risk): number => (risk === 'high' ? rules.highRiskApprovals : 1);
