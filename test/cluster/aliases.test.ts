import { expect, test } from '@jest/globals';
import { parseObjects } from '../../src/cluster/dump.js';
import { parseSettingsFile } from '../../src/config/settings-file.js';

const TOO_MUCH = /^line \d+: its aliases repeat too much$/;

function nested(prefix: string, holding: (alias: string) => string, levels = 14): string {
  const level = (at: number) => `l${at + 1}: &${prefix}${at + 1} ${holding(`*${prefix}${at}`)}\n`;
  return `l0: &${prefix}0 {a: 1}\n${Array.from({ length: levels }, (_, at) => level(at)).join('')}`;
}
const list = (alias: string) => `[${`${alias},`.repeat(9)}]`;
const ninefold = (entry: (key: number) => string) => `{${Array.from({ length: 9 }, (_, key) => entry(key)).join()}}`;

test.each([
  ...['a', '.a', '-', '$', 'é', '"', '*', '&'].map((prefix) => [`anchors named ${prefix}0`, nested(prefix, list)]),
  ['aliases straight after a colon', nested('a', (alias) => ninefold((key) => `"${key}":${alias}`))],
  ['merges', nested('.a', (alias) => ninefold((key) => `k${key}: {<<: ${alias}}`))],
  ['an alias that holds itself', 'items: &.a [*.a]'],
  ['a long text that is repeated', `a: &a ${'x'.repeat(10_000)}\nb: [${'*a,'.repeat(1000)}]`],
  ['a long key that is repeated', `a: &a ${'x'.repeat(10_000)}\nb: [${'{*a : 1},'.repeat(1000)}]`],
])('%s cannot blow up a dump or the settings', (_what, text) => {
  expect(() => parseObjects(text)).toThrow(TOO_MUCH);
  expect(() => parseSettingsFile(text)).toThrow(TOO_MUCH);
});

test('the documents of a dump share one allowance', () => {
  const document = `---\n${nested('a', list, 5)}`;
  expect(parseObjects(document)).toEqual([]);
  expect(() => parseObjects(document.repeat(100))).toThrow(TOO_MUCH);
});

test('aliases and merges as people write them still work', () => {
  expect(parseObjects('items:\n- &.pod {kind: Pod, metadata: {name: a}}\n- {<<: *.pod, metadata: {name: b}}')).toEqual([
    { kind: 'Pod', metadata: { name: 'a' } },
    { kind: 'Pod', metadata: { name: 'b' } },
  ]);
  expect(parseSettingsFile('ignore:\n- namespaces: &ours [a, b]\n- names: *ours').ignore[1]).toEqual({
    names: ['a', 'b'],
  });
});

test('a large dump that only looks as if it had aliases is read', () => {
  const pod = '- {kind: Pod, command: "ls * && true"}\n';
  expect(parseObjects(`items:\n${pod.repeat(40_000)}`)).toHaveLength(40_000);
});
