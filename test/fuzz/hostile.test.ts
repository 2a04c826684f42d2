import { expect, test } from '@jest/globals';
import { ALIASES_IN_KEYS } from '../../bench/hostile-inputs.js';
import { newestTimestamp, parseObjects } from '../../src/cluster/dump.js';
import { registryOf } from '../../src/cluster/images.js';
import { accepts } from '../../src/cluster/model/selectors.js';
import { ownerOf } from '../../src/cluster/prune/common.js';
import { pruneEvent } from '../../src/cluster/prune/event.js';
import { parseMilli } from '../../src/cluster/quantity.js';
import { anyPattern } from '../../src/common/patterns.js';
import { isNearMiss } from '../../src/diagnosis/mistakes/near-miss.js';
import { NodeLabels } from '../../src/diagnosis/mistakes/node-labels.js';
import { labelSolver } from '../../src/remedies/families/label-solver.js';
import { node } from '../support/objects.js';
import { clusterOf } from '../support/offline.js';

// Nothing here is timed. Work that is worse than linear would take from many minutes to years on these inputs.

const upTo = (length: number) => Array.from({ length }, (_, at) => at);
const DOTS = '.'.repeat(1_400_000);

test.each([`${'*'.repeat(60)}x`, `${'*a'.repeat(60)}x`, `${'*a'.repeat(60)}*x*`])('the pattern %s ends', (pattern) => {
  expect(['a'.repeat(253), `${'a'.repeat(253)}x`].map(anyPattern([pattern]))).toEqual([false, true]);
});

test('fields that the API server does not keep short are read in one pass', () => {
  expect(registryOf(DOTS)).toBe('docker.io');
  const owner = { controller: true, apiVersion: DOTS, kind: 'A', name: 'a', uid: '' };
  expect(ownerOf({ ownerReferences: [owner] })).toEqual({ kind: 'A', name: 'a' });
  expect(isNearMiss(`${DOTS}x1`, `${DOTS}x2`)).toBe(false);
});

test('a long message is cut between words', () => {
  const { message } = pruneEvent({ involvedObject: { kind: 'Pod' }, message: 'a-name '.repeat(100_000) })!;
  expect(message).toBe(`${'a-name '.repeat(1170)}…`);
});

test.each(['1e999999999', '9'.repeat(1_000_000)])('a vast quantity is refused in a few words (%#)', (quantity) => {
  expect(() => parseMilli(quantity)).toThrow(/^.{0,40}quantity.{0,40}$/);
});

test('aliases in keys are stopped while the dump is parsed', () => {
  expect(() => parseObjects(ALIASES_IN_KEYS)).toThrow('line 3: its aliases repeat too much');
  const listAsKeys = `a: &a [${'x,'.repeat(200_000)}]\nb: [${'{*a : 1},'.repeat(100_000)}]`;
  expect(() => parseObjects(listAsKeys)).toThrow('line 2: its aliases repeat too much');
});

test('a dump may nest deeper than the stack', () => {
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  const dump = `{"kind": "Pod", "metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}, "spec": ${deep}}`;
  expect(newestTimestamp(parseObjects(dump))).toBe(Date.UTC(2026, 0));
});

test('a long list of values is not scanned for each question', () => {
  const requirement = { key: 'a', operator: 'In', values: upTo(300_000).map((at) => `v${at}`) };
  expect(upTo(400_000).filter((at) => accepts(requirement, `v${at}`))).toHaveLength(300_000);
});

test('the label solver gives up on thousands of requirements, and not on dozens', () => {
  const cluster = clusterOf([node('a')]);
  const solutionsFor = (keys: number) => {
    const labels = upTo(keys).map((at) => ({ key: `k${at}`, operator: 'In', values: ['a', 'b', 'c'] }));
    return labelSolver([[{ labels, fields: [] }]], new NodeLabels(cluster))(cluster.nodes.get('a')!).length;
  };
  expect([solutionsFor(50), solutionsFor(5000)]).toEqual([3, 0]);
});
