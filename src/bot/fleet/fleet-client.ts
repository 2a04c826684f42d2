import { Calls } from '../../queue/calls.js';
import type { Gaps } from '../../slack/views/fleet.js';
import type { FleetMember } from '../../store/fleet-store.js';
import type { Bot } from '../bot.js';
import { replyTo, type CallArguments, type CallKind, type CallResult, type Reply } from './calls.js';

const ANSWER_MS = 3000;
/** For a cluster that was silent last time, so that it does not hold up every answer. */
const PING_MS = 500;

export interface FleetAnswers<T> extends Gaps {
  /** Stale clusters are among them. */
  answers: { cluster: FleetMember; result: T }[];
}

/** Asks the clusters of the fleet, and keeps track of who does not answer. */
export class FleetClient {
  private readonly silent = new Set<string>();

  constructor(
    private readonly calls: Calls,
    private readonly self: () => Bot,
  ) {}

  async ask<Kind extends CallKind>(
    clusters: readonly FleetMember[],
    kind: Kind,
    askedOf: (cluster: FleetMember) => CallArguments<Kind>,
  ): Promise<FleetAnswers<CallResult<Kind>>> {
    const replies = await Promise.all(
      clusters.map((cluster) => this.askOne(cluster.name, { kind, ...askedOf(cluster) })),
    );
    const gathered: FleetAnswers<CallResult<Kind>> = { answers: [], silent: [], stale: [] };
    for (const [at, cluster] of clusters.entries()) {
      const reply = replies[at] as Reply<CallResult<Kind>> | undefined;
      if (!reply) gathered.silent.push(cluster.name);
      else gathered.answers.push({ cluster, result: reply.result });
      if (reply?.staleSince !== undefined) gathered.stale.push({ cluster: cluster.name, since: reply.staleSince });
    }
    return gathered;
  }

  private async askOne(cluster: string, question: object): Promise<unknown> {
    if (cluster === this.self().rules.clusterName) return replyTo(this.self(), question);
    if (this.silent.has(cluster) && !(await this.calls.ask(cluster, { kind: 'ping' }, PING_MS))) return undefined;
    const reply = await this.calls.ask(cluster, question, ANSWER_MS);
    if (reply) this.silent.delete(cluster);
    else this.silent.add(cluster);
    return reply;
  }
}
