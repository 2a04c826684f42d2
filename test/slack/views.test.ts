import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { blockProblems } from '../../sandbox/slack/block-kit.js';
import { deliveryFor } from '../../src/bot/deliveries/table.js';
import { LANGUAGES } from '../../src/i18n/language.js';
import { phrase } from '../../src/i18n/phrase.js';
import { Translator } from '../../src/i18n/translator.js';
import { answerOf } from '../../src/report/explanation.js';
import { note, type Message } from '../../src/slack/views/blocks.js';
import { detailView } from '../../src/slack/views/detail.js';
import { headView, noticeView } from '../../src/slack/views/head.js';
import { historyView } from '../../src/slack/views/history.js';
import { outcomeView } from '../../src/slack/views/outcome.js';
import { helpView, pickerView } from '../../src/slack/views/replies.js';
import { claim, event, node, pod, volume } from '../support/objects.js';
import { explained, NOW } from '../support/offline.js';
import { underFixes } from '../support/records.js';

const MARKUP = [
  '<!channel>',
  '<@U0EVIL>',
  '<https://evil.example|here>',
  '```',
  '`',
  '&',
  '@here',
  '\n',
  '汉😀',
  '{{node}}',
];

const situations = fc.record({
  language: fc.constantFrom(...LANGUAGES),
  nodes: fc.oneof(
    { weight: 12, arbitrary: fc.integer({ min: 1, max: 8 }) },
    { weight: 6, arbitrary: fc.integer({ min: 90, max: 110 }) },
    fc.constant(5000),
  ),
  nameLength: fc.oneof(fc.integer({ min: 1, max: 253 }), fc.constant(253)),
  rules: fc.integer({ min: 0, max: 12 }),
  others: fc.integer({ min: 0, max: 60 }),
  hasVolume: fc.boolean(),
  isTooBig: fc.boolean(),
  said: fc
    .tuple(fc.shuffledSubarray(MARKUP, { minLength: 1 }), fc.integer({ min: 1, max: 300 }))
    .map(([parts, times]) => parts.join('').repeat(times)),
});

type Situation = typeof situations extends fc.Arbitrary<infer T> ? T : never;

/** Every kind of message, about one generated cluster. */
function viewsOf({ language, nodes, nameLength, rules, others, hasVolume, isTooBig, said }: Situation): Message[] {
  const name = (stem: string, at = 0) => `${stem}${at}`.padEnd(nameLength, 'x');
  const times = <T>(count: number, make: (at: number) => T) => Array.from({ length: count }, (_, at) => make(at));
  const nodeSelector = Object.fromEntries(times(rules, (at) => [name('label', at), name('value').slice(0, 63)]));
  const diagnosis = explained(
    [
      ...times(nodes, (at) =>
        node(name('node', at), {
          cordoned: true,
          taints: times(rules, (key) => name('taint', key + (hasVolume ? 0 : at % 7))),
        }),
      ),
      ...times(others, (at) => pod(name('other', at))),
      pod(name('app'), { nodeSelector, claims: hasVolume ? ['data'] : [], requests: { cpu: isTooBig ? '9' : '1' } }),
      claim('data', { volumeName: name('pv'), status: { phase: 'Bound' } }),
      volume(name('pv'), { needs: 'data In here' }),
      event(name('app'), 'NotTriggerScaleUp', said),
    ],
    name('app'),
  );
  const { subject, fixes } = diagnosis;
  const translator = new Translator({ language });
  const report = answerOf(diagnosis, { language });
  const members = times(others + 1, (at) => ({
    subject: { ...subject!, namespace: name('ns', at).slice(0, 63) },
    cause: 'taint' as const,
  }));
  const offers = fixes.map((fix, at) =>
    (fix.choices ?? [fix]).map((choice: any, index: number): any => ({
      ...choice,
      id: `${at}-${index}`,
      delivery: deliveryFor(fix),
      subject,
      state: 'open',
      approvers: [],
      expiresAt: Infinity,
    })),
  );
  const thread: any = {
    id: 'id',
    kind: 'alert',
    phase: 'stuck',
    language,
    members,
    mention: times(others, (at) => `U${at}`),
    counts: { workloads: members.length, waiting: 150_000, wanted: 150_000 },
    since: NOW,
    staleSince: NOW,
    answers: { [language]: report },
    offerGroups: underFixes(
      report,
      offers.map((slot) => ({ offers: slot })),
    ),
  };
  const decided = offers
    .flatMap((slot) => slot.slice(0, 1))
    .map((offer) => ({ ...offer, approvers: ['U1'], write: { at: NOW } }));
  const result = { total: 9, scheduled: 8, running: 1, nodes: times(nodes, (at) => name('node', at)), afterMs: 400 };
  const outcomes = decided.flatMap((offer) => [
    { ...offer, state: 'applied', result },
    { ...offer, state: 'applied', result, undoQuestion: { id: 'id', pods: members.map((member) => member.subject) } },
    { ...offer, state: 'abandoned', reason: { kind: 'refused', message: said } },
  ]);
  return [
    headView(thread, translator, said.slice(0, 200)),
    detailView(thread, offers.flat(), translator, NOW),
    detailView({ ...thread, showsDetails: true }, offers.flat(), translator, NOW),
    detailView(
      {
        ...thread,
        offerGroups: underFixes(
          report,
          offers.map(() => ({ offers: [], refusal: said })),
        ),
      },
      [],
      translator,
      NOW,
    ),
    detailView({ ...thread, kind: 'digest', answers: undefined }, [], translator, NOW),
    noticeView({ id: 'id', kind: 'reopened', headline: { [language]: report.headline } as any }, translator),
    ...outcomes.map((offer) => outcomeView(offer, report.headline, translator, NOW)!),
    pickerView([translator.say('reply.ambiguous', { target: said })], members, members.length, translator),
    historyView(
      decided.flatMap((offer) => times(5, () => ({ ...offer, at: NOW, event: 'applied', users: ['U1'] }))),
      translator,
      [name('cluster')],
    ),
    helpView(translator, '/pending', [said.slice(0, 200)]),
    note(translator, phrase('refusal.api-server', { reason: said })),
  ];
}

test("every view is within Block Kit's limits, and the cluster's text stays text", () => {
  fc.assert(
    fc.property(situations, (situation) => {
      for (const { text, blocks } of viewsOf(situation)) {
        expect(blockProblems(blocks)).toEqual([]);
        expect([blocks.length > 0, text.length <= 4000]).toEqual([true, true]);
        const markup = [text];
        JSON.stringify(blocks, (_key, value) => {
          if (value?.type === 'mrkdwn') markup.push(value.verbatim ? value.text : '<not verbatim>');
          return value;
        });
        expect(markup.join().match(/<(?!!date\^|@U\d+>)[^>]*>/g)).toBeNull();
        expect(markup.slice(1).filter((one) => one.split('`').length % 2 === 0)).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});
