import type { Labels } from '../cluster/model/selectors.js';
import type { Subject } from '../cluster/model/workload.js';
import type { ExpectedWait } from '../diagnosis/diagnosis.js';
import type { Language } from '../i18n/language.js';
import type { Audience } from '../i18n/translator.js';
import type { Risk } from '../remedies/fixes/fix.js';
import type { FixPolicy } from '../remedies/policy.js';

export type Match = (subject: Subject, labels: Labels) => boolean;

export interface Route {
  matches: Match;
  channel: string;
  language?: Language;
  afterMs: number;
  mention: readonly string[];
}

export type ChannelLimits = Pick<Audience, 'sees' | 'hidesTaints'>;

/** What the operator has decided, from the environment and the settings file. */
export interface Rules {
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
  channels: ReadonlyMap<string, ChannelLimits>;
}

export const limitsOf = ({ channels }: Rules, channel: string): ChannelLimits => channels.get(channel) ?? {};

export const seesNamespace = (rules: Rules, channel: string, namespace: string): boolean =>
  limitsOf(rules, channel).sees?.(namespace) ?? true;

/** Once any channel is limited, an unlisted one would be a way around the limit. */
export const isForApproversOnly = ({ channels }: Rules, channel: string): boolean =>
  !channels.has(channel) && [...channels.values()].some(({ sees }) => sees);

export function routeFor(rules: Rules, subject: Subject, labels: Labels): Route | undefined {
  if (rules.ignored.some((matches) => matches(subject, labels))) return undefined;
  return rules.routes.find(
    ({ matches, channel }) => matches(subject, labels) && seesNamespace(rules, channel, subject.namespace),
  );
}

/** A namespace's own approvers decide only low-risk changes that touch no other namespace. */
export function approversFor(rules: Rules, risk: Risk, namespaces: readonly string[]): string[] {
  const [only, ...others] = new Set(namespaces);
  const local =
    risk === 'low' && only !== undefined && others.length === 0 ? rules.namespaceApprovers.get(only) : undefined;
  return [...rules.clusterApprovers, ...(local ?? [])];
}

export const approvalsNeeded = (rules: Rules, risk: Risk): number => (risk === 'high' ? rules.highRiskApprovals : 1);
