import { test } from '@jest/globals';
import { clusterFromObjects, newestTimestamp, parseObjects } from '../../src/cluster/dump.js';
import { resolveTarget } from '../../src/queries/resolve-target.js';
import { readTarget } from '../../src/queries/target.js';
import { expectAnswer } from '../support/expectations.js';
import { stories } from '../support/fixtures.js';
import { explained } from '../support/offline.js';

test.each(stories)('$name', ({ snapshot, expected }) => {
  const objects = parseObjects(snapshot);
  const { stuck }: any = resolveTarget(clusterFromObjects(objects), readTarget(expected.target), expected);
  expectAnswer(explained(snapshot, stuck.subject.name, {}, newestTimestamp(objects)), expected);
});
