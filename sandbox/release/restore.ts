import { createHash } from 'node:crypto';
import { webApi } from '@slack/bolt';
import { restoreCluster } from './cluster-state.js';
import { restoreForge } from './forge-state.js';
import { withNewProofs } from './proofs.js';
import {
  type DeliveryRecording,
  type FleetKeys,
  type FleetRecording,
  FORGE_PLACEHOLDER,
  type Recording,
  type Remains,
  rewrite,
  SLACK_PLACEHOLDER,
} from './recording.js';
import { recordsOf, restoreRedis } from './redis-dump.js';
import type { DeliveryStage, FleetStage, Stage } from './stage.js';

/** BullMQ scores a delayed job by its time, shifted left to make room for a counter. */
const DELAY_SCORE_PER_MS = 4096;

interface Offer {
  id: string;
  pod: { uid: string };
  subject: { namespace: string; kind: string; name: string };
  workloadChange?: object;
  node?: string;
  steps?: { action: string; key?: string; value?: string; effect?: string }[];
  fixKey?: string;
  risk: string;
  namespaces: string[];
}

type Thread = { slots: { key: string; offers: { id: string }[] }[] };

function actionKey({ node, steps = [], subject, workloadChange }: Offer): string {
  if (workloadChange) return `${subject.namespace}/${subject.kind}/${subject.name}: ${JSON.stringify(workloadChange)}`;
  const words = steps.map(({ action, key, value, effect }) =>
    [action, key && ` ${key}`, value && `=${value}`, effect && `:${effect}`].join(''),
  );
  return `${node}: ${words.join(', ')}`;
}

/** Where there is a choice of nodes, `fixKey` leaves the node out. Only labels come with such a choice. */
function changeKey({ fixKey = '', node, steps = [] }: Offer): string {
  const labels = steps.map(({ key, value }) => [['metadata', 'labels', key], value]);
  return fixKey.startsWith('[') ? fixKey : JSON.stringify([`/Node/${node}`, labels]);
}

/** How a fix is named within its thread: until 0.2.0, and since. */
const NAMINGS = [
  (offer: Offer): string[] => [`${actionKey(offer)} (${offer.risk})`],
  (offer: Offer): string[] => [changeKey(offer), offer.risk],
];

function slotKey(podUid: string, offers: Offer[], naming: (offer: Offer) => string[]): string {
  const candidates = offers.length > 1 ? offers.map((offer) => offer.node) : undefined;
  const parts = [podUid, ...naming(offers[0]!), candidates, offers[0]!.namespaces.length > 1];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
}

/** The keys hash a pod's uid. Left as they are, every offer would be replaced, which a real upgrade does not cause. */
function newSlotKeys({ records }: Remains, renamed: Map<string, string>): [string, string][] {
  const offersById = new Map(recordsOf<Offer>(records, 'offer').map((offer) => [offer.id, offer]));
  const slots = recordsOf<Thread>(records, 'thread').flatMap((thread) => thread.slots);
  // A fix that nobody may approve has a slot and no offer.
  return slots
    .filter(({ offers }) => offers.length > 0)
    .map(({ key, offers: listed }) => {
      const offers = listed.map(({ id }) => offersById.get(id)!);
      const { uid } = offers[0]!.pod;
      const naming = NAMINGS.find((one) => slotKey(uid, offers, one) === key);
      if (!naming) throw new Error(`The release made the slot key ${key} in another way.`);
      return [key, slotKey(renamed.get(uid) ?? uid, offers, naming)];
    });
}

/** Slack's `ts` values are in seconds and stay, being ids. */
const shiftTimes = (json: string, byMs: number): string =>
  json
    .replace(/\b\d{13}\b/g, (time) => String(Number(time) + byMs))
    .replace(/(?<="score":)\d{16}\b/g, (score) => String(Number(score) + byMs * DELAY_SCORE_PER_MS));

function inThePresent<T extends Remains>(recorded: T, renamed: Map<string, string>, { slackUrl }: Stage): T {
  const changes = [...renamed, ...newSlotKeys(recorded, renamed), [SLACK_PLACEHOLDER, slackUrl] as const];
  return rewrite(recorded, (json) =>
    changes.reduce(
      (text, [from, to]) => text.replaceAll(from, to),
      shiftTimes(json, Date.now() - recorded.index.recordedAt),
    ),
  );
}

async function restoreServices({ redis, slack }: Stage, present: Remains): Promise<void> {
  await restoreRedis(redis, { ...present.records, ...present.jobs });
  slack.restore(present.slack);
}

/** Makes the stage as if the release had just been killed on it. Returns the recording with its new ids and times. */
export async function restore(stage: Stage, recorded: Recording): Promise<Recording> {
  const present = inThePresent(recorded, await restoreCluster(stage.cluster, recorded.cluster), stage);
  await restoreServices(stage, present);
  return present;
}

export async function restoreFleet(
  { receiver, agent }: FleetStage,
  recorded: FleetRecording,
  keys: FleetKeys,
): Promise<FleetRecording> {
  const [own, agents] = await Promise.all([
    restoreCluster(receiver.cluster, recorded.cluster),
    restoreCluster(agent.cluster, recorded.agentCluster),
  ]);
  const present = withNewProofs(inThePresent(recorded, new Map([...own, ...agents]), receiver), keys);
  await restoreServices(receiver, present);
  const { SLACK_API_URL, SLACK_BOT_TOKEN } = receiver.slack.env;
  for (const [user, view] of Object.entries(present.homes))
    await new webApi.WebClient(SLACK_BOT_TOKEN, { slackApiUrl: SLACK_API_URL }).apiCall('views.publish', {
      user_id: user,
      view,
    });
  return present;
}

export async function restoreDeliveries(
  stage: DeliveryStage,
  portable: DeliveryRecording,
  keys: FleetKeys,
): Promise<DeliveryRecording> {
  const recorded = rewrite(portable, (json) => json.replaceAll(FORGE_PLACEHOLDER, new URL(stage.forgeProxy.url).host));
  const renamed = await restoreCluster(stage.cluster, recorded.cluster);
  const commits = await restoreForge(stage, recorded.repositories);
  const present = withNewProofs(inThePresent(recorded, new Map([...renamed, ...commits]), stage), keys);
  await restoreServices(stage, present);
  return present;
}
