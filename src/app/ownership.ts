import { setTimeout as sleep } from 'node:timers/promises';
import type { Bot } from '../bot/bot.js';
import { readClusterId } from '../cluster/api/identity.js';
import { FleetStore } from '../store/fleet-store.js';
import { clashBetween, idOfOwner, ownerRecord, type StateOwner } from '../store/owner.js';

const CHECK_INTERVAL_MS = 5000;

/** Two bots under one name would answer each other's questions. */
class NameClash extends Error {}

interface Claim {
  app: string;
  /** The id of an owner whose state may be taken over. */
  replaces?: string;
  /** Nobody else can be using a private Redis. */
  isPrivate: boolean;
}

/** Ties the state under the cluster's name to this cluster and this Slack app. State without an owner is adopted. */
export class Ownership {
  private clusterId?: string;

  constructor(
    private readonly bot: Pick<Bot, 'kube' | 'store' | 'rules'>,
    private readonly claim: Claim,
  ) {}

  /** Rejects only with a `NameClash`. While the cluster or Redis is away, a later check settles it. */
  async check(): Promise<void> {
    await this.record().catch((error: unknown) => {
      if (error instanceof NameClash) throw error;
    });
  }

  /** Redis may come back empty, and another bot may take over. */
  async keepChecking(signal: AbortSignal): Promise<void> {
    while (await sleep(CHECK_INTERVAL_MS, true, { signal }).catch(() => false)) await this.check();
  }

  private async record(): Promise<void> {
    const { kube, store, rules } = this.bot;
    const owner = ownerRecord(store.redis, rules.clusterName);
    const { app, replaces, isPrivate } = this.claim;
    this.clusterId ??= await readClusterId(kube).catch(() => undefined);
    const own = { app, cluster: this.clusterId || undefined };
    const isSettled = (recorded: StateOwner | undefined): boolean =>
      recorded?.app === app && (!own.cluster || recorded.cluster === own.cluster);
    if (isSettled(await owner.get())) return;

    await store.locked('owning', async () => {
      const recorded = await owner.get();
      const isBinding = recorded && !isPrivate && idOfOwner(recorded) !== replaces;
      const clash = isBinding && clashBetween(recorded, own, rules.clusterName);
      if (clash) throw new NameClash(clash);
      // The app that it leaves would otherwise go on reading this cluster's history.
      if (recorded && recorded.app !== app) await new FleetStore(store.redis, recorded.app).forget(rules.clusterName);
      if (!isSettled(recorded)) await owner.set(own);
    });
  }
}
