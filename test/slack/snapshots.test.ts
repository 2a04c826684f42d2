import { describe, expect, test } from '@jest/globals';
import { inEveryLanguage, LANGUAGES } from '../../src/i18n/language.js';
import { Translator } from '../../src/i18n/translator.js';
import { explainPaste } from '../../src/paste/explain-paste.js';
import { readPaste } from '../../src/paste/read-paste.js';
import { answerOf } from '../../src/report/explanation.js';
import { detailView } from '../../src/slack/views/detail.js';
import { fleetChoiceView, fleetListView } from '../../src/slack/views/fleet.js';
import { headView, noticeView } from '../../src/slack/views/head.js';
import { historyView } from '../../src/slack/views/history.js';
import { homeBlocks } from '../../src/slack/views/home.js';
import { outcomeView } from '../../src/slack/views/outcome.js';
import { pasteForm, pasteHeadView, pasteView } from '../../src/slack/views/paste.js';
import { helpView, pickerView } from '../../src/slack/views/replies.js';
import { app, GPU, gpuNode } from '../support/companies.js';
import { scenarios, stories } from '../support/fixtures.js';
import { explained, NOW } from '../support/offline.js';
import { outlineOf } from '../support/outline.js';
import { member, MINUTE, offer, thread, underFixes } from '../support/records.js';

const diagnosis = explained(scenarios['master-taint'].snapshot, 'mongo-express');
const answers = inEveryLanguage((language) => answerOf(diagnosis, { language }));
const ARGO = { labels: { 'argocd.argoproj.io/instance': 'ml-prod' } };
const infer = explained([gpuNode('gpu-1'), gpuNode('gpu-2'), ...app({ requests: { [GPU]: '1' } }, ARGO)]);
const managed = inEveryLanguage((language) => answerOf(infer, { language }));
const tainted = explained([gpuNode('gpu-1'), ...app({ requests: { [GPU]: '1' } })], 'app', { workloads: true });
const withToleration = inEveryLanguage((language) => answerOf(tainted, { language }));
const toleration = offer({ delivery: 'workload', ...tainted.remedies[0], ...tainted.remedies[0].outcome });
const [pasted] = explainPaste(readPaste(scenarios['ingress-selector'].describe!));
const open = offer({ ...diagnosis.fixes![0], ...member('mongo-express') });
const slot = { key: '', offers: [open] };
const approved = { ...open, approvers: ['U1'], write: { at: NOW } };
const result = { total: 3, scheduled: 3, running: 3, nodes: ['master-node'], afterMs: 400 };
const rows = [{ ...member('api', 'shop'), cause: 'cordoned' as const, waiting: 3 }, member('web')];
const several = { members: rows, counts: { workloads: 2, waiting: 4, wanted: 4 } };

const lists = [
  { cluster: 'dev', rows: [], total: 0 },
  { cluster: 'edge', rows: [], total: 0 },
  { cluster: 'prod', rows, total: 40 },
];
const gaps = { silent: ['eu-1', 'eu-2'], stale: [{ cluster: 'edge', since: NOW }] };
const choice = { typed: 'api', match: 'stuck' as const, clusters: ['dev', 'prod'], showsStuck: true, hasOthers: false };
const home = {
  lists,
  gaps,
  offers: { shown: [{ ...open, cluster: 'prod', url: 'https://example.com/thread' }], total: 3 },
  audit: [{ ...open, offer: open.id, cluster: 'prod', event: 'applied', at: NOW, users: ['U1'] }],
};

describe.each(LANGUAGES)('in %s', (language) => {
  const translator = new Translator({ language });
  const threadWith = (fields: object) =>
    thread({
      language,
      answers,
      members: [member('mongo-express')],
      ...fields,
      offerGroups: underFixes((fields.answers ?? answers).en, fields.offerGroups ?? [slot]),
    });
  const head = (fields = {}) => headView(threadWith(fields), translator, 'prod');
  const reply = (fields = {}, offers = [open]) => detailView(threadWith(fields), offers, translator, NOW);
  const outcome = (fields: object) =>
    outcomeView({ ...approved, ...fields }, answers[language]!.headline, translator, NOW)!;
  const notice = (kind: any) =>
    noticeView({ id: '', kind, headline: inEveryLanguage((one) => answers[one]!.headline) }, translator);
  const events: any[] = ['undone', 'applied', 'abandoned', 'approved', 'rejected', 'refused'];

  test.each(
    Object.entries({
      'head: stuck': head({ mention: ['S1'] }),
      'head: several workloads, snoozed, stale': head({
        ...several,
        snooze: { by: 'U1', until: NOW + 60 * MINUTE },
        staleSince: NOW,
      }),
      'head: starting': head({ phase: 'starting' }),
      'head: resolved': head({ phase: 'resolved', resolvedAt: NOW }),
      'head: merged': head({ phase: 'merged', resolvedAt: NOW }),
      'head: digest': head({ ...several, kind: 'digest', answers: undefined }),
      'reply: open offer': reply(),
      'reply: details': reply({ showsDetails: true }),
      'reply: a managed workload': reply({ answers: managed }),
      'reply: a change to the workload': reply({ answers: withToleration }, [toleration]),
      'reply: no approvers': reply({ kind: 'question', offerGroups: [{ offers: [] }] }),
      'reply: one of two approvals': reply({ snooze: { by: 'U1' } }, [approved]),
      'reply: resolved': reply({ phase: 'resolved' }, [{ ...approved, state: 'applied' }]),
      'reply: digest': reply({ ...several, kind: 'digest', answers: undefined }),
      'notice: cause changed': notice('cause-changed'),
      'notice: reopened': notice('reopened'),
      'notice: reminder': notice('reminder'),
      'outcome: rejected': outcome({ state: 'rejected', rejectedBy: 'U2' }),
      'outcome: too late': outcome({ state: 'abandoned', reason: { kind: 'too-late' } }),
      'outcome: refused by the API server': outcome({
        state: 'abandoned',
        reason: { kind: 'refused', message: 'denied by policy' },
      }),
      'outcome: running': outcome({ state: 'applied', result }),
      'outcome: partial': outcome({ state: 'applied', result: { ...result, scheduled: 2, running: 0 } }),
      'outcome: undo would evict': outcome({
        state: 'applied',
        result,
        undoQuestion: { id: 'q', pods: [rows[0].subject] },
      }),
      'outcome: undone': outcome({ state: 'undone', result, undo: { by: 'U2', at: NOW } }),
      list: pickerView([translator.say('reply.list', { count: 20, cluster: 'prod' })], rows, 20, translator),
      'fleet: list': fleetListView(lists, gaps, { isLimited: false, hasOthers: true }, translator),
      'fleet: choice': fleetChoiceView(
        choice.clusters.map((cluster) => ({ cluster, rows: [rows[0]], total: 1 })),
        { silent: [], stale: [] },
        choice,
        translator,
      ),
      'fleet: help': helpView(translator, '/pending', ['dev', 'prod']),
      home: { blocks: homeBlocks(home, translator, '/pending', NOW) },
      help: helpView(translator, '/pending', ['prod']),
      history: historyView(
        events.map((event) => ({ ...open, event, at: NOW, users: ['U1'] })),
        translator,
        ['prod'],
      ),
      'paste: form': pasteForm(translator, ''),
      'paste: head': pasteHeadView(answerOf(pasted, translator.audience), 'U1', translator),
      'paste: reply': pasteView(
        answerOf(pasted, translator.audience),
        { unexplained: 2, live: [{ subject: pasted.subject!, cluster: 'prod' }], id: 'paste' },
        translator,
      ),
    }),
  )('%s', (_name, view) => {
    expect(outlineOf(view)).toMatchSnapshot();
  });
});

test('a thread stored before a language existed is shown in English, under buttons in that language', () => {
  const translator = new Translator({ language: 'zh-CN' });
  const stored = thread({ language: 'zh-CN', answers: { en: answers.en } });
  const notice = noticeView({ id: '', kind: 'reopened', headline: { en: answers.en.headline } }, translator);
  expect(outlineOf(headView(stored, translator, 'prod'))).toMatch(/处于 Pending[^]*does not tolerate/);
  expect(outlineOf(detailView(stored, [], translator, NOW))).toMatch(/Remove the taint[^]*重新检查/);
  expect(outlineOf(notice)).toMatch(/问题再次出现[^]*does not tolerate/);
});

test.each([
  ...Object.entries(scenarios).map(([name, { snapshot, expected }]) => [
    name,
    snapshot,
    expected.target.split('/').at(-1)!,
  ]),
  ...stories.map(({ name, snapshot, expected }) => [name, snapshot, expected.target.replace('etl-exec', 'etl-driver')]),
])('the reply about %s is short, and keeps its lesson for Details', (_name, snapshot, target) => {
  const answer = explained(snapshot, target);
  const en = answerOf(answer, { language: 'en' });
  const fields = {
    answers: { en },
    offerGroups: underFixes(
      en,
      answer.fixes.map(() => slot),
    ),
  };
  const linesOf = (showsDetails: boolean) =>
    outlineOf(detailView(thread({ ...fields, showsDetails }), [open], new Translator({ language: 'en' }), NOW))
      .split('\n')
      .filter((line) => line !== '```');
  expect(linesOf(false).length).toBeLessThanOrEqual(12);
  expect(linesOf(true).length).toBeGreaterThan(linesOf(false).length);
});
