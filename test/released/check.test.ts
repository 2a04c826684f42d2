import { beforeAll, describe, expect, test } from '@jest/globals';
import { deliveryReleases, pathIn, readJson } from '../../sandbox/release/recording.js';
import { unpend } from '../support/cli.js';
import { expectSameFields } from '../support/json-fields.js';

/** What is a matter of fact. Wording and advice may be corrected. */
const factsOf = ({ code, printed: { version, outcome, workloads, addNodes } }: any) => ({
  code,
  version,
  outcome,
  workloads: workloads.map(({ reason: _reason, ...facts }: any) => facts),
  addNodes,
});

describe.each(deliveryReleases())('a script that reads `check -o json` of %s', (release) => {
  const recorded = readJson<Record<string, unknown>>(release, 'check.json');
  const today: Record<string, unknown> = {};

  beforeAll(async () => {
    for (const [name, given] of Object.entries(readJson<Record<string, string[]>>(release, 'given/check.json'))) {
      const args = given.map((arg) => (arg.endsWith('.yaml') ? pathIn(release, 'given', arg) : arg));
      const { code, stdout, stderr } = await unpend(['check', '-o', 'json', ...args]);
      today[name] = { code, printed: stdout ? JSON.parse(stdout) : stderr };
    }
  });

  test.each(Object.keys(recorded))('gets the same outcome, counts and exit code for "%s"', (name) => {
    expect(factsOf(today[name])).toMatchObject(factsOf(recorded[name]));
  });

  test('finds every field, with the same type', () => expectSameFields(today, recorded));
});
