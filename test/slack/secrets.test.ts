import { expect, test } from '@jest/globals';
import { dump } from 'js-yaml';
import { parseObjects } from '../../src/cluster/dump.js';
import { parseSettingsFile } from '../../src/config/settings-file.js';
import { ownWords } from '../../src/queries/parse/own-words.js';
import { readPasted, readTyped } from '../../src/queries/parse/read-message.js';
import { MANGLINGS } from '../support/manglings.js';
import {
  documents,
  leaksIn,
  misindented,
  quotations,
  SECRET_RUNS,
  secretFrom,
  secretive,
  SEED,
} from '../support/plants.js';
import { randomFrom } from '../support/random.js';

const keptOf = (text: string) =>
  JSON.stringify([
    readTyped(text, '', false),
    readTyped(`will api fit?\n\`\`\`${text}\`\`\``, '', false),
    readTyped('why?', text, true),
    readPasted(text, {}),
  ]);

/** A word that is broken in two, or cut, no longer says that a secret follows. */
const { 'wrapped inside words': _broken, ...KEEPING_WORDS } = MANGLINGS;

test.each(Array.from({ length: SECRET_RUNS }, (_, run) => SEED + run))(
  'nothing read holds a secret, seed %d',
  (seed) => {
    const random = randomFrom(seed);
    const secret = secretFrom(random);
    const texts = [
      ...misindented(secret),
      ...documents(secret).flatMap((text) => Object.values(MANGLINGS).map((mangle) => mangle(text))),
      ...quotations(secret).flatMap((text) => Object.values(KEEPING_WORDS).map((mangle) => mangle(text))),
    ];
    expect(texts.filter((text) => leaksIn(text).length > 0).length).toBeGreaterThan(1000);
    const leaks = texts.flatMap((text) =>
      leaksIn(keptOf(text))
        .slice(0, 1)
        .map((leak) => `${leak} FROM ${JSON.stringify(text.slice(0, 90))}`),
    );
    expect(leaks).toEqual([]);
  },
);

test.each([
  ['why is api pending? DB_URL=postgres://a:b@c/d', 'why is api pending?', false],
  ['为什么api起不来？密码是hunter2', '为什么api起不来?密码是', false],
  ['hi all\nwhy is token-service pending\nthanks', 'hi all\nwhy is token-service pending\nthanks', false],
  ['pod: api-7d9f namespace: shop', 'pod: api-7d9f namespace: shop', false],
  ['```api --namespace=shop --context admin@prod```', '```api --namespace=shop --context admin@prod```', false],
  ['api --db hunter2 --lang zh', '--db --lang zh-CN', false],
  ['why is api pending?\n```db:\n  login: x```', 'why is api pending?', true],
  ['```db:\n  login: x```\nwhy is api pending?', 'why is api pending?', true],
  ['trainer: stuck', 'trainer: stuck', false],
  ['Service: api\nStatus: pending\nwhy?', 'Service: api\nStatus: pending\nwhy?', false],
  ['kind: Secret\nstringData:\n  a: b', '', true],
])('of %j, %j is queued', (typed, text, hasUnread) => {
  expect(ownWords(typed)).toEqual({ text, hasUnread });
});

test('a mistake in a manifest is told by its place', () => {
  const { manifest }: any = readPasted(dump(secretive('x')).replace(/cpu: .*/, 'cpu: lots'), {});
  expect(manifest).toEqual({
    phrase: 'forecast.error.quantity',
    values: { object: 'Deployment/planned', field: 'spec.template.spec.containers[0].resources.requests.cpu' },
  });
});

test.each([parseObjects, (text: string) => parseSettingsFile(text)])(
  'a YAML error gives a line and no value',
  (parse) => {
    expect(() => parse('a: 1\nb: *hunter2\n')).toThrow(/^line 2: unidentified alias$/);
    expect(() => parse('a: 1\nb: !hunter2!x y\n')).toThrow(/^line 2: undeclared tag handle$/);
  },
);

test('an unknown tag is not quoted in an error, and a manifest may have one as it may for kubectl', () => {
  expect(() => parseSettingsFile('a: 1\nb: !hunter2 x\n')).toThrow(/^line \d: unknown tag$/);
  expect(parseObjects('kind: A\nb: !hunter2 x\n')).toEqual([{ kind: 'A', b: 'x' }]);
});
