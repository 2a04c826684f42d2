import { expect, test } from '@jest/globals';
import { nextThread } from '../../src/bot/threads/next-thread.js';
import { finish } from '../../src/common/work.js';
import { NOW } from '../support/offline.js';
import { incident, MINUTE, thread } from '../support/records.js';

const reportsOn = (causeKey: string) => ({ en: { headline: [{ words: causeKey }] } });
const cause = (causeKey: string, isStarting = false) => ({
  causeKey,
  isStarting,
  *show(): any {
    yield;
    return { answers: reportsOn(causeKey) };
  },
});
const SHOWING = { causeKey: 'old', answers: reportsOn('old') };
const OVER = { phase: 'resolved', resolvedAt: NOW - MINUTE };
const CHANGED = { cause: cause('new'), incident: incident({ causes: { new: NOW } }) };
const GONE = { isWaiting: false, cause: undefined };
const snoozedFor = (ms: number) => ({ snooze: { by: 'U1', until: NOW + ms } });

function next(before: object, seen: object) {
  const stored = thread({ ...SHOWING, ...before });
  const copy = structuredClone(stored);
  const observation = {
    incident: incident(),
    isWaiting: true,
    cause: cause('old'),
    recheck: false,
    now: NOW,
    newId: () => 'id',
    ...seen,
  };
  const transition = finish(nextThread(stored, observation));
  expect(stored).toEqual(copy);
  return transition;
}

test.each([
  ['nothing changes', {}, {}, 'stuck on old'],
  [
    'a first diagnosis needs no confirmation',
    { causeKey: undefined, answers: undefined },
    { cause: cause('new') },
    'stuck on new',
  ],
  ['a confirmed cause is told', {}, CHANGED, 'stuck on new, cause-changed'],
  ['an unconfirmed cause is not', {}, { cause: cause('new') }, 'stuck on old, kept'],
  ['unless someone checks again, who needs no reply', {}, { cause: cause('new'), recheck: true }, 'stuck on new'],
  ['nor is the cause of a thread that had none recorded', { causeKey: undefined }, CHANGED, 'stuck on new'],
  [
    'a passing state never replaces an explanation',
    {},
    { cause: { ...cause('new'), mayPass: true }, recheck: true },
    'stuck on old, kept',
  ],
  ['a week has passed', {}, { incident: incident({ resolvedAt: NOW, expired: true }) }, 'expired on old, kept'],
  ['the pod starts', {}, { cause: cause('starting', true), recheck: true }, 'starting on old, kept'],
  ['nothing waits, and the sweep has yet to agree', {}, GONE, 'stuck on old, kept'],
  ['nothing waits, and someone checks again', {}, { ...GONE, recheck: true }, 'resolved on old, kept'],
  ['the incident resolves', {}, { incident: incident({ resolvedAt: NOW }) }, 'resolved on old, kept'],
  [
    'the incident merges into another',
    {},
    { incident: incident({ resolvedAt: NOW, merged: true }) },
    'merged on old, kept',
  ],
  [
    'a merged thread stays so once its incident is forgotten',
    { ...OVER, phase: 'merged' },
    { incident: undefined },
    'merged on old, kept',
  ],
  ['the problem returns', OVER, {}, 'stuck on old, reopened'],
  ['a forgotten incident does not reopen', OVER, { incident: undefined }, 'resolved on old, kept'],
  ['a snooze silences a change', snoozedFor(1), CHANGED, 'stuck on new'],
  ['a snooze silences a return', { ...OVER, ...snoozedFor(1) }, {}, 'stuck on old'],
  ['a snooze ends with a reminder', snoozedFor(0), {}, 'stuck on old, reminder'],
  [
    'a snooze ends without one if all is well',
    snoozedFor(0),
    { incident: incident({ resolvedAt: NOW }) },
    'resolved on old, kept',
  ],
  [
    'a digest has no cause of its own',
    { kind: 'digest', causeKey: undefined, answers: undefined },
    { cause: undefined },
    'stuck on undefined',
  ],
])('%s', (_name, before, seen, expected) => {
  const {
    thread: { phase, causeKey, notices },
    isCurrent,
  } = next(before, seen);
  expect(
    [`${phase} on ${causeKey}`, ...notices.map(({ kind }) => kind), ...(isCurrent ? [] : ['kept'])].join(', '),
  ).toBe(expected);
});

test('a reminder is given once', () => {
  expect(next(next(snoozedFor(0), {}).thread, {}).thread.notices).toHaveLength(1);
});

test('resolving ends a snooze "until resolved", and no other', () => {
  const resolved = { incident: incident({ resolvedAt: NOW - 5 }) };
  expect(next({ snooze: { by: 'U1' } }, resolved).thread).toMatchObject({ snooze: undefined, resolvedAt: NOW - 5 });
  expect(next(snoozedFor(1), resolved).thread).toMatchObject(snoozedFor(1));
});

test('only the last ten notices are kept, each with the headline of its time', () => {
  const notices = Array.from({ length: 10 }, (_, at) => ({ id: `n${at}` }));
  const { thread: after } = next({ notices, posts: { head: {}, n0: {}, n1: {} } }, CHANGED);
  expect([after.notices.length, after.notices.at(-1)!.headline.en, Object.keys(after.posts)]).toEqual([
    10,
    [{ words: 'new' }],
    ['head', 'n1'],
  ]);
});
