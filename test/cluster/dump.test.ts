import { expect, test } from '@jest/globals';
import { parseObjects } from '../../src/cluster/dump.js';
import { node } from '../support/objects.js';

const [a, b] = [node('a'), node('b')].map((one) => JSON.stringify(one));

test.each([
  ['a list with an item on each line', `{"kind":"List","items":[\n${a},\n${b}\n]}`],
  ['an array with an item on each line', `[\n${a},\n${b}\n]`],
  ['appended objects', `${a}\n${b}\n`],
])('%s is read whole', (_what, text) => {
  expect(parseObjects(text).map(({ metadata }) => metadata!.name)).toEqual(['a', 'b']);
});
