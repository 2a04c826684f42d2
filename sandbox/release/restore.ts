import { createHash } from 'node:crypto';
import { restoreCluster } from './cluster-state.js';
import { type Recording, rewrite, SLACK_PLACEHOLDER } from './recording.js';
import { recordsOf, restoreRedis } from './redis-dump.js';
import type { Stage } from './stage.js';

/** BullMQ scores a delayed job by its time, shifted left to make room for a counter. */
const DELAY_SCORE_PER_MS = 4096;

interface Offer {
  id: string;
  pod: { uid: string };
  node: string;
  steps: { action: string; key?: string; value?: string; effect?: string }[];
  risk: string;
  namespaces: string[];
}

type Thread = { slots: { key: string; offers: { id: string }[] }[] };

/** How the release names a fix within its thread. */
function slotKey(podUid: string, offers: Offer[]): string {
  const { node, steps, risk, namespaces } = offers[0]!;
  const words = steps.map(({ action, key, value, effect }) =>
    [action, key && ` ${key}`, value && `=${value}`, effect && `:${effect}`].join(''),
  );
  const candidates = offers.length > 1 ? offers.map((offer) => offer.node) : undefined;
  const parts = [podUid, `${node}: ${words.join(', ')} (${risk})`, candidates, namespaces.length > 1];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
}

/** The keys hash a pod's uid. Left as they are, every offer would be replaced, which a real upgrade does not cause. */
function newSlotKeys({ records }: Recording, renamed: Map<string, string>): [string, string][] {
  const offersById = new Map(recordsOf<Offer>(records, 'offer').map((offer) => [offer.id, offer]));
  const slots = recordsOf<Thread>(records, 'thread').flatMap((thread) => thread.slots);
  return slots.map(({ key, offers: listed }) => {
    const offers = listed.map(({ id }) => offersById.get(id)!);
    const { uid } = offers[0]!.pod;
    if (slotKey(uid, offers) !== key) throw new Error(`The release made the slot key ${key} in another way.`);
    return [key, slotKey(renamed.get(uid) ?? uid, offers)];
  });
}

/** Slack's `ts` values are in seconds and stay, being ids. */
const shiftTimes = (json: string, byMs: number): string =>
  json
    .replace(/\b\d{13}\b/g, (time) => String(Number(time) + byMs))
    .replace(/(?<="score":)\d{16}\b/g, (score) => String(Number(score) + byMs * DELAY_SCORE_PER_MS));

/** Makes the stage as if the release had just been killed on it. Returns the recording with its new ids and times. */
export async function restore(stage: Stage, recorded: Recording): Promise<Recording> {
  const renamed = await restoreCluster(stage.cluster, recorded.cluster);
  const changes = [...renamed, ...newSlotKeys(recorded, renamed), [SLACK_PLACEHOLDER, stage.slackUrl] as const];
  const present = rewrite(recorded, (json) =>
    changes.reduce(
      (text, [from, to]) => text.replaceAll(from, to),
      shiftTimes(json, Date.now() - recorded.index.recordedAt),
    ),
  );
  await restoreRedis(stage.redis, { ...present.records, ...present.jobs });
  stage.slack.restore(present.slack);
  return present;
}
