import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { parseObjects } from '../../src/cluster/dump.js';
import { parseYaml, toYaml, WRITE_OPTIONS } from '../../src/common/yaml.js';
import { readManifest } from '../../src/forecast/manifest.js';
import { parseDocuments, valuesIn } from '../../src/gitops/manifests.js';
import { releaseIn } from '../../src/gitops/render/chart-index.js';
import { describeWithServers } from '../support/servers.js';

const WORDS = `y Y n N yes Yes YES yEs no No NO on On ON off Off OFF true True TRUE tRue false null Null NULL nULL ~ =
  0 -0 +1 017 -017 089 0o17 0O17 0o8 0x1f 0X1F -0x1f 0x 0x_1 0b11 0b2 1_000 1_ _1 -_1 + 1. .5 -.5 ._5 .5_0 0.0_1 1.10 .
  1e3 1E3 1.5e-3 e5 1e 1e999 0x1p2 100m 1Gi 1.2.3 1:30 190:20:30 2024-01-02 2024-01-02T03:04:05Z`.split(/\s+/);

const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a, labels: {a: b}}\n';
const MANIFEST = `${HEAD}words: [${WORDS.join(', ')}]
keys: {y: 1, 017: 2}
tagged: [!odd 12, !!str 12, !!int "12", !odd {a: no}]
base: &base {a: 1, b: 1}
merged: {<<: *base, b: 2}
byYq: &byYq
  !!merge <<: *base
twice: 1
twice: 2
empty:
`;

describeWithServers('beside the real kubectl', ({ kubectl }) => {
  const readByKubectl = (input: string) =>
    JSON.parse(
      execFileSync(kubectl, ['label', '--local', '--overwrite', '-f', '-', 'a=b', '-o', 'json'], {
        input,
        encoding: 'utf8',
        env: { KUBECONFIG: '/dev/null' },
      }),
    );

  test('every reader of manifests gives the same values', () => {
    const expected = [readByKubectl(MANIFEST)];
    expect(parseObjects(MANIFEST)).toEqual(expected);
    expect(valuesIn(MANIFEST, 'a.yaml')).toEqual(expected);
    expect(parseDocuments(MANIFEST).map((document) => document.toJS())).toEqual(expected);
  });

  test('text that is written stays text', () => {
    expect(readByKubectl(HEAD + stringify({ words: WORDS }, WRITE_OPTIONS)).words).toEqual(WORDS);
    expect(readByKubectl(HEAD + toYaml({ words: WORDS })).words).toEqual(WORDS);
  });
});

test('a Job with `suspend: no` is not suspended', () => {
  const job = `apiVersion: batch/v1
kind: Job
metadata: {name: a}
spec: {suspend: no, template: {spec: {hostNetwork: off, containers: [{name: a, image: a}]}}}`;
  const [{ object, violations }] = readManifest(job).drafts as any;
  expect([object.spec.suspend, violations.baseline]).toEqual([false, []]);
});

test('objects that follow each other with no separator are not merged, whichever header comes first', () => {
  const names = (text: string) => parseObjects(text).map(({ kind, metadata }) => `${kind}/${metadata?.name}`);
  for (const head of ['kind: Pod\napiVersion: v1', 'apiVersion: v1\nkind: Pod'])
    expect(names(`${head}\nmetadata: {name: a}\n${head}\nmetadata: {name: b}\n`)).toEqual(['Pod/a', 'Pod/b']);
});

test('a map cannot be a key', () => {
  expect(() => parseYaml('a: 1\nb: {{ secret }}\n')).toThrow(/^line 2: a key is itself a map, as in an unrendered/);
});

test("a chart repository's broken index is not taken for one that lacks the version", () => {
  const release = (index: string) => releaseIn(Buffer.from(index), 'app', '1.10');
  expect(release('entries: {app: [{version: 1.10, urls: [a.tgz]}]}')?.url).toBe('a.tgz');
  expect(release('entries: {other: []}')).toBeUndefined();
  expect(() => release('<html>Sign in</html>')).toThrow('unreadable-input index.yaml');
});
