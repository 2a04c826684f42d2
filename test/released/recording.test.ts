import { describe, expect, test } from '@jest/globals';
import { withNewProofs } from '../../sandbox/release/proofs.js';
import {
  type DeliveryRecording,
  deliveryReleases,
  type FleetRecording,
  fleetReleases,
  readJson,
  readKeys,
  readRecording,
  releases,
} from '../../sandbox/release/recording.js';
import { recordsOf, type RedisDump, unfinishedJobs } from '../../sandbox/release/redis-dump.js';
import { controlsOf } from '../../sandbox/slack/index.js';

const holding = (words: string) => expect.arrayContaining(words.split(', '));

const jobStates = (jobs: RedisDump) =>
  unfinishedJobs(jobs).map((job) => {
    const [queue, state, id] = job.split(' ');
    const stored: any = Object.entries(jobs).find(([key]) => key.endsWith(`:${queue}:${id}`))![1];
    return `${state} ${stored.hash.name}`;
  });

// The recorder races the bot's timers. A state that it missed would leave the upgrade test passing on less.
describe.each(releases())('the recording of %s', (release) => {
  const { records, jobs, slack } = readRecording(release);

  test('has every kind of record, in every state', () => {
    expect(Object.keys(records).map((key) => key.split(':')[3])).toEqual(
      holding('incidents, shown, languages, thread, paste, offer, sightings, writer, decisions, audit'),
    );
    const table: any = Object.entries(records).find(([key]) => key.endsWith(':incidents'))![1];
    expect(
      Object.values<any>(table.hash).map((one) => (one.merged ? 'merged' : one.resolvedAt ? 'resolved' : one.kind)),
    ).toEqual(holding('question, alert, digest, resolved, merged'));
    const threads = recordsOf<any>(records, 'thread');
    expect(threads.map(({ phase }) => phase)).toEqual(holding('stuck, starting, resolved, merged'));
    expect(threads.flatMap(({ notices }) => notices.map(({ kind }: any) => kind))).toEqual(
      holding('cause-changed, reopened, reminder'),
    );
    const stateOf = ({ state, approvers, writing, undoQuestion }: any) =>
      writing ? 'writing' : undoQuestion ? 'asking' : state === 'open' && approvers.length > 0 ? 'half' : state;
    expect(recordsOf(records, 'offer').map(stateOf)).toEqual(
      holding('open, half, rejected, approved, writing, abandoned, applied, asking, undone'),
    );
  });

  test('has every type of job, and jobs in every state', () => {
    const found = jobStates(jobs);
    expect(found).toEqual(holding('wait command, wait click, wait paste, active refresh, active apply'));
    expect(found).toEqual(holding('delayed refresh, delayed apply, delayed verify'));
  });

  test('has every form of control, and an open form', () => {
    const actions = slack.messages.flatMap(controlsOf).map(({ action_id }) => action_id);
    expect(actions).toEqual(holding('approve, approve_1, approve_node, reject, undo, undo_evict, recheck, explain_1'));
    expect(actions).toEqual(holding('language_en, language_zh-CN, snooze_off'));
    expect(actions).toEqual(
      holding(
        release === '0.1.0' ? 'snooze_hour, snooze_day, snooze_resolved' : 'snooze_menu, details_open, details_close',
      ),
    );
    expect(Object.keys(slack.modals.views)).toHaveLength(1);
  });
});

describe.each(fleetReleases())('the recording of a fleet of %s', (release) => {
  const recording = readJson<FleetRecording>(release, 'fleet.json');
  const { records, jobs, homes } = recording;

  test("has the fleet's records, and offers for nodes and workloads that are all sealed", () => {
    expect(Object.keys(records).map((key) => key.split(':').at(-1))).toEqual(
      holding('members, version, owner, refusals'),
    );
    const offers = recordsOf<any>(records, 'offer');
    expect(offers.map(({ workloadChange, state }) => `${workloadChange ? 'workload' : 'node'} ${state}`)).toEqual(
      holding('node open, node applied, workload open, workload applied'),
    );
    expect(offers.filter(({ seal }) => !seal)).toEqual([]);
  });

  test("has signed clicks in both clusters' queues, and the buttons of Home", () => {
    const waiting = Object.entries<any>(jobs).flatMap(([key, { hash }]) =>
      hash?.data && !hash.finishedOn
        ? [`${/\{(.*)\}/.exec(key)![1]} ${hash.data.signature ? 'signed ' : ''}${hash.name}`]
        : [],
    );
    expect(waiting).toEqual(holding('edge signed click, edge command, prod%2Feu signed click, prod%2Feu home'));
    for (const home of Object.values(homes))
      expect(controlsOf(home).map(({ action_id }) => action_id)).toEqual(holding('home, link_0, explain_0'));
  });

  test('has the very seals and signatures that a replay would make', () => {
    const keys = readKeys(release);
    expect(withNewProofs(recording, keys)).toEqual(recording);
    expect(withNewProofs(recording, { ...keys, agent: keys.receiver })).not.toEqual(recording);
  });
});

describe.each(deliveryReleases())('the recording of the deliveries of %s', (release) => {
  const recording = readJson<DeliveryRecording>(release, 'deliveries.json');
  const { records, jobs, repositories, runbookRequests } = recording;
  const all = { ...records, ...jobs };

  test('has every kind of record, and pull requests and runbook calls in every state', () => {
    expect(Object.keys(all).map((key) => key.split(':')[3])).toEqual(
      holding(
        'git-offer, pull-request, open-pull-requests, pull-request-audit, page, paste-at, thread-at, past-alerts, summaries',
      ),
    );
    expect(recordsOf<any>(records, 'pull-request').map(({ state }) => state)).toEqual(
      holding('asked, open, merged, closed'),
    );
    const calls = recordsOf<any>(records, 'offer').filter(({ workloadChange }) => workloadChange?.runbook);
    expect(calls.map(({ state, writing }) => (writing ? 'writing' : state))).toEqual(holding('open, writing, applied'));
    expect(runbookRequests.map(({ addNodes }) => addNodes[0].pool)).toContain('nodes-in-flight');
    expect(repositories.find(({ name }) => name === 'acme/pull-cut-short')!.pulls).toHaveLength(1);
  });

  test('has every new type of job', () => {
    expect(jobStates(jobs)).toEqual(
      holding(
        'wait prove, wait manifest, wait paste, active pull-request, delayed pull-request, active apply, delayed summary',
      ),
    );
  });

  test('has the very seals and signatures that a replay would make', () => {
    // Those of pull requests cover the forge's address, which the recording has replaced.
    const resealed = withNewProofs(recording, readKeys(release));
    expect([recordsOf(resealed.records, 'offer'), resealed.jobs]).toEqual([recordsOf(records, 'offer'), jobs]);
  });
});
