import { describe, expect, test } from '@jest/globals';
import { readRecording, releases } from '../../sandbox/release/recording.js';
import { recordsOf, unfinishedJobs } from '../../sandbox/release/redis-dump.js';
import { controlsOf } from '../../sandbox/slack/index.js';

const holding = (words: string) => expect.arrayContaining(words.split(', '));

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
    const found = unfinishedJobs(jobs).map((job) => {
      const [queue, state, id] = job.split(' ');
      const stored: any = Object.entries(jobs).find(([key]) => key.endsWith(`:${queue}:${id}`))![1];
      return `${state} ${stored.hash.name}`;
    });
    expect(found).toEqual(holding('wait command, wait click, wait paste, active refresh, active apply'));
    expect(found).toEqual(holding('delayed refresh, delayed apply, delayed verify'));
  });

  test('has every form of control, and an open form', () => {
    const actions = slack.messages.flatMap(controlsOf).map(({ action_id }) => action_id);
    expect(actions).toEqual(holding('approve, approve_1, approve_node, reject, undo, undo_evict, recheck, explain_1'));
    expect(actions).toEqual(
      holding('language_en, language_zh-CN, snooze_hour, snooze_day, snooze_resolved, snooze_off'),
    );
    expect(Object.keys(slack.modals.views)).toHaveLength(1);
  });
});
