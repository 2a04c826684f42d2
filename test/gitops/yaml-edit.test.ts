import { expect, test } from '@jest/globals';
import { shortDiffOf } from '../../src/gitops/edits/diff.js';
import { parseDocuments, valuesIn } from '../../src/gitops/manifests.js';
import { editYaml } from '../../src/gitops/edits/yaml-edit.js';

const edited = (text: string, path: string, value: unknown, document = 0) =>
  editYaml(
    text,
    document,
    [{ path: path.split('/').map((key) => (/^\d$/.test(key) ? Number(key) : key)), value }],
    'file',
  );
const T = { key: 'gpu', operator: 'Exists' };

const CASES: [string, string, string, unknown, string][] = [
  ['a scalar keeps its comment', 'a:\n  b: old # why\n  c: 1\n', 'a/b', 'new', 'a:\n  b: new # why\n  c: 1\n'],
  ['and its quotes', 'a: \'old\'\nb: "old"\n', 'b', 'new', 'a: \'old\'\nb: "new"\n'],
  ['a word that reads as true is quoted', 'a: x\n', 'a', 'yes', 'a: "yes"\n'],
  [
    'a key follows its siblings, before the next comment',
    'a:\n  b: 1 # one\n\n# next\nc: 2\n',
    'a/d',
    'x',
    'a:\n  b: 1 # one\n  d: x\n\n# next\nc: 2\n',
  ],
  ['missing parents keep the indentation', 'a:\n    b: 1\n', 'c/d/e', 1, 'a:\n    b: 1\nc:\n    d:\n        e: 1\n'],
  [
    'an empty list becomes a block',
    'a:\n  t: [] # none\n  z: 1\n',
    'a/t',
    [T],
    'a:\n  t: # none\n    - key: gpu\n      operator: Exists\n  z: 1\n',
  ],
  ['so does an empty map', 'm: {}\n', 'm/k', 'v', 'm:\n  k: v\n'],
  ['and a key with nothing under it', 'a:\n  # b: 1\nz: 1\n', 'a/k', 'v', 'a:\n  k: v\n  # b: 1\nz: 1\n'],
  [
    'an item joins a list that is not indented',
    't:\n- key: a # first\nz: 1\n',
    't/1',
    T,
    't:\n- key: a # first\n- key: gpu\n  operator: Exists\nz: 1\n',
  ],
  [
    'a key joins a map in a list',
    'c:\n  - name: a\n  - name: b\n',
    'c/0/r',
    { x: 1 },
    'c:\n  - name: a\n    r:\n      x: 1\n  - name: b\n',
  ],
  ['a key follows a block scalar', 'a:\n  s: |\n    text\nz: 1\n', 'a/k', 'v', 'a:\n  s: |\n    text\n  k: v\nz: 1\n'],
  [
    'a block scalar changes in one line',
    's: |\n    a: 1\n\n    b: 2\nz: 1\n',
    's',
    'a: 1\n\nb: 3\n',
    's: |\n    a: 1\n\n    b: 3\nz: 1\n',
  ],
  ['a flow map gains a key', 'a: { b: 1 } # c\n', 'a/d', 'x,z', 'a: { b: 1, d: "x,z" } # c\n'],
  ['a flow list gains an item', 't: [{key: a}]\n', 't/1', T, 't: [{key: a}, {key: gpu, operator: Exists}]\n'],
  ['a flow map loses its last key', 'a: {b: 1, c: 2}\n', 'a/c', undefined, 'a: {b: 1}\n'],
  ['a block goes with its key', 'a:\n  b:\n    c: 1 # x\n  d: 2\n', 'a/b', undefined, 'a:\n  d: 2\n'],
  ['the first key of an item goes', '- a: 1\n  b: 2\n', '0/a', undefined, '- b: 2\n'],
  ['a block becomes null', 'a: # c\n  b: 1\nz: 1\n', 'a', null, 'a: null # c\nz: 1\n'],
  ['a file of comments gains a key', '# nothing yet\n', 'a', 1, '# nothing yet\na: 1\n'],
  ['no line ending is added at the end', 'a: 1', 'b', 2, 'a: 1\nb: 2'],
  ['or left by a removal', 'a: 1\nb: 2', 'b', undefined, 'a: 1'],
  ['a byte order mark stays', '\uFEFFa: 1\n', 'b', 2, '\uFEFFa: 1\nb: 2\n'],
  ['JSON stays JSON', '{\n  "a": {"b": "x"}\n}\n', 'a/c', 'y', '{\n  "a": {"b": "x", "c": "y"}\n}\n'],
  ['an anchor that nothing uses is no obstacle', 'a: &x\n  b: 1\n', 'a/b', 2, 'a: &x\n  b: 2\n'],
];

test.each(CASES)('%s', (_name, before, path, value, after) => {
  expect(edited(before, path, value)).toBe(after);
  if (before.includes('\n'))
    expect(edited(before.replaceAll('\n', '\r\n'), path, value)).toBe(after.replaceAll('\n', '\r\n'));
});

test('an empty file gains a key', () => expect(edited('', 'a/b', 1)).toBe('a:\n  b: 1\n'));

test('only one document of several changes', () => {
  expect(edited('---\na: 1\n--- # two\na: 1\n...\n', 'a', 2, 1)).toBe('---\na: 1\n--- # two\na: 2\n...\n');
});

test.each([
  ['a: &x {b: 1}\nc: *x\n', 'a/b'],
  ['a: &x {b: 1}\nc: *x\n', 'c/b'],
  ['a: &x {b: 1}\nc:\n  <<: *x\n', 'c/b'],
])('%j is refused at %s for its anchor', (text, path) => {
  expect(() => edited(text, path, 2)).toThrow('anchor file');
});

test.each(['a: "key: secret\\nb: 1\\n"\n', 'a: >\n  key: secret\n\n  b: 1\n'])(
  'the lines in %j are not rewritten',
  (text) => expect(() => edited(text, 'a', 'key: secret\nb: 2\n')).toThrow('not-editable file'),
);

test('text from a cluster cannot become YAML', () => {
  expect(edited('a: x\n', 'a', 'x\nb: {{ c }} # d')).toBe('a: "x\\nb: {{ c }} # d"\n');
});

test('a short diff shows the keys above a change, and no other line', () => {
  const before = 'api:\n  password: hunter2\n  nodeSelector:\n    disk: sdd\n    team: a\n';
  expect(shortDiffOf({ path: 'v.yaml', before, after: before.replace('sdd', 'ssd') })).toBe(
    '  api:\n    nodeSelector:\n-     disk: sdd\n+     disk: ssd',
  );
});

const DISK = '  nodeSelector:\n-   disk: sdd\n+   disk: ssd';
test.each([
  'nodeSelector:\n  disk: sdd\npassword: hunter2',
  'nodeSelector:\r\n  disk: sdd # hunter2\r\npassword: hunter2\r\n',
  '{"password":"hunter2","nodeSelector":{"disk":"sdd","a":"hunter2"}}',
  '{password: hunter2, nodeSelector: {disk: sdd}}',
  '# hunter2\n---\nnodeSelector: {a: hunter2, disk: sdd}\n---\npassword: hunter2',
])('the short diff of %j has the change alone', (before) =>
  expect(shortDiffOf({ path: 'v', before, after: edited(before, 'nodeSelector/disk', 'ssd') })).toBe(DISK),
);

test.each([
  ['password: hunter2', 't', [T], '+ t:\n+   - key: gpu\n+     operator: Exists'],
  ['t: [{key: hunter2}, {key: old}]', 't', [{ key: 'hunter2' }], '  t:\n-   - key: old'],
  ['c:\n- {env: hunter2, r: {cpu: 2}}', 'c/0/r/cpu', 1, '  c:\n    - r:\n-       cpu: 2\n+       cpu: 1'],
  ['v: |\n  {p: hunter2, a: 1} # hunter2\n', 'v', '{p: hunter2, a: 2} # hunter2\n', '  v:\n-   a: 1\n+   a: 2'],
  ['v: "p: hunter2"\n', 'v', 'p: hunter2\na: 2', '  v:\n+   a: 2'],
])('so has that of %j', (before, path, value, diff) =>
  expect(shortDiffOf({ path: 'v', before, after: edited(before, path, value) })).toBe(diff),
);

test('both parsers read one dialect', () => {
  const text = `a: [yes, No, off, 0755, 0x1f, 1_000, 1e3, 1.5, .inf, ~, 2024-01-01, 1:30, "yes", !!str 1, !odd x]
b: &b {c: 1}
d: {<<: *b, e: 2}
f:
---
---
g: =`;
  expect(valuesIn(text, 'v')).toEqual(parseDocuments(text).map((document) => document.toJS()));
});
