import { KUBELET_ANNOTATION } from '../cluster/kubelet.js';
import { CHANNELS, USERS } from '../slack/index.js';
import { until } from '../wait.js';
import { CORDONED, type Manifest, namespace, pinnedTo, tainted, withLocalVolume } from './objects.js';
import type { Recorder } from './recorder.js';

/** A second namespace, since one page of history cannot hold every entry. */
const BILLING = { namespace: 'billing' };

const hosts = (prefix: string, count: number): string[] => Array.from({ length: count }, (_, at) => `${prefix}-${at}`);

/** Each workload, node and thread is named for the state that it is left in, or the button that is left to click. */
export const ASKED_ABOUT: Manifest[] = [
  namespace('billing'),
  ...withLocalVolume('node-buttons', hosts('ssd', 2)),
  ...withLocalVolume('node-menu', hosts('disk', 6)),
  ...['to-approve', 'to-reject', 'applied', 'approved', 'cut-short', 'deleted'].flatMap((name) =>
    pinnedTo(tainted(), name),
  ),
  ...pinnedTo(tainted(), 'starting', { annotations: { [KUBELET_ANNOTATION]: 'hold' } }),
  ...pinnedTo(CORDONED, 'half-approved'),
  ...pinnedTo(CORDONED, 'rejected', BILLING),
  ...pinnedTo(tainted(), 'abandoned', BILLING),
  ...pinnedTo(tainted(), 'undone', BILLING),
  ...pinnedTo(tainted('hold', 'NoExecute'), 'would-evict', BILLING),
];

/** Needs a bot that wants two approvals. A fresh cordon is high risk. */
export async function leaveHalfApproved(recorder: Recorder): Promise<void> {
  await recorder.ask('half-approved');
  await recorder.click('half-approved', 'approve');
  await recorder.jobs((unfinished) => unfinished.length === 0);
}

export async function leaveOffers(recorder: Recorder): Promise<void> {
  const { slack, cluster } = recorder.stage;
  for (const name of ['to-approve', 'node-buttons', 'node-menu']) await recorder.ask(name);
  await recorder.click('node-menu', 'details_open');
  await recorder.replyWith('node-menu', 'details_close');
  await recorder.ask('in-chinese', 'half-approved --lang zh');
  // A question about one pod is stored differently from one about its workload.
  const pod = (await cluster.pods()).find(({ metadata }) => metadata?.labels?.app === 'to-reject');
  await recorder.ask('to-reject', `pod/${pod?.metadata?.name}`);

  for (const name of ['applied', 'undone', 'would-evict', 'starting']) {
    await recorder.ask(name);
    await recorder.click(name, 'approve');
    await recorder.replyWith(name, 'undo');
  }
  for (const name of ['applied', 'undone', 'would-evict'])
    await recorder.thread(name, ({ phase }) => phase === 'resolved');
  await recorder.thread('starting', ({ phase }) => phase === 'starting');
  await recorder.click('undone', 'undo');
  await recorder.click('would-evict', 'undo');
  await recorder.replyWith('would-evict', 'undo_evict');

  await recorder.ask('abandoned');
  const outdated = await recorder.replyWith('abandoned', 'approve');
  await recorder.editNode('abandoned', tainted('other'));
  await recorder.thread('abandoned', ({ notices }) => notices.some(({ kind }) => kind === 'cause-changed'));
  await slack.click(outdated, 'approve');
}

export async function leavePastes(recorder: Recorder, paste: string): Promise<void> {
  const { slack } = recorder.stage;
  await slack.command('paste');
  await until(() => slack.openView());
  await slack.submit({ paste });
  await recorder.nameThread('paste');

  await slack.mention(paste);
  await recorder.nameThread('mentioned-paste');

  await slack.command('paste --lang zh', { user: USERS.member });
  await until(() => slack.openView(USERS.member));
}

export async function leaveListAndLanguage({ stage: { slack } }: Recorder): Promise<void> {
  await slack.command('-n billing', { user: USERS.member });
  await slack.command('lang zh', { user: USERS.member, channel: CHANNELS.team });
  await until(() => slack.privateMessages(USERS.member).length === 2);
}
