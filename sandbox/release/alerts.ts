import { CHANNELS, controlsOf } from '../slack/index.js';
import { CORDONED, type Manifest, namespace, node, pinned, tainted } from './objects.js';
import type { Recorder, StoredThread } from './recorder.js';

const SHOP = { namespace: 'shop' };
/** A channel gets four alerts in a minute, and a digest of the rest. */
const ALERTED = ['reminded', 'merged', 'resolved', 'reopened'];
const DIGESTED = ['digested-0', 'digested-1'];

/** One taint on two nodes is one cause only if they are in one pool. */
const POOL = { 'eks.amazonaws.com/nodegroup': 'shop' };

export const ALERTED_ABOUT: Manifest[] = [
  namespace('shop'),
  ...[...ALERTED, ...DIGESTED].map((name) => node(name, name === 'reopened' ? CORDONED : tainted(name), POOL)),
];

const hasNotice = ({ notices }: StoredThread, kind: string): boolean => notices.some((one) => one.kind === kind);

async function snooze(recorder: Recorder, name: string, length: string): Promise<void> {
  const options = controlsOf(await recorder.replyWith(name, 'snooze_menu')).flatMap((menu) => menu.options ?? []);
  await recorder.click(name, 'snooze_menu', { option: options.find(({ value }) => value.endsWith(length))!.value });
}

/** The shortest snooze is an hour, so its end is moved in Redis. Nothing else is written other than by the bot. */
async function endSnooze(recorder: Recorder, name: string): Promise<void> {
  const { redis } = recorder.stage;
  await recorder.jobs((unfinished) => unfinished.length === 0);
  const thread = await recorder.thread(name, ({ snooze }) => snooze);
  const [key] = await redis.keys(`unpend:*:thread:${thread.id}`);
  await redis.set(key!, JSON.stringify({ ...thread, snooze: { ...thread.snooze, until: Date.now() } }), 'KEEPTTL');
}

export async function leaveAlerts(recorder: Recorder): Promise<void> {
  await recorder.create(ALERTED.map((name) => pinned(name, SHOP)));
  for (const name of ALERTED) await recorder.nameThread(name, CHANNELS.alerts, name);
  await recorder.create(DIGESTED.map((name) => pinned(name, SHOP)));
  await recorder.nameThread('digest', CHANNELS.alerts);

  await recorder.editNode('merged', tainted('reminded'));
  await recorder.deleteWorkload('resolved');
  await recorder.deleteWorkload('reopened');
  await recorder.thread('merged', ({ phase }) => phase === 'merged');
  await recorder.thread('resolved', ({ phase }) => phase === 'resolved');
  await recorder.thread('reopened', ({ phase }) => phase === 'resolved');
  await recorder.create([pinned('reopened', SHOP)]);
  await recorder.thread('reopened', (thread) => hasNotice(thread, 'reopened'));

  await snooze(recorder, 'reopened', 'resolved');
  await snooze(recorder, 'digest', 'day');
  await snooze(recorder, 'reminded', 'hour');
  await endSnooze(recorder, 'reminded');
  await recorder.click('reminded', 'recheck');
  await recorder.thread('reminded', (thread) => hasNotice(thread, 'reminder'));
}
