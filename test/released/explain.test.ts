import { beforeAll, describe, expect, test } from '@jest/globals';
import { pathIn, readJson, releases } from '../../sandbox/release/recording.js';
import { unpend } from '../support/cli.js';
import { expectSameFields } from '../support/json-fields.js';

const sortedBy = (items: any[], keyOf: (item: any) => string) =>
  items.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));

/** What is a matter of fact, in a fixed order. Wording, ranking, risk and advice may be corrected. */
const factsOf = ({ version, diagnoses }: any) => ({
  version,
  diagnoses: sortedBy(diagnoses, ({ pod }) => pod?.name ?? '').map(({ pod, workload, causes, nodes }) => ({
    pod,
    workload,
    causes: causes.toSorted(),
    nodes: sortedBy(nodes, ({ name }) => name).map(({ name, blockers }) => ({
      name,
      blockers: sortedBy(blockers, ({ cause }) => cause),
    })),
  })),
});

describe.each(releases())('a script that reads `explain -o json` of %s', (release) => {
  const recorded = readJson<Record<string, unknown>>(release, 'explain.json');
  const today: Record<string, unknown> = {};

  beforeAll(async () => {
    for (const input of Object.keys(recorded)) {
      const { stdout, stderr } = await unpend(['explain', '-o', 'json', '-f', pathIn(release, 'given/explain', input)]);
      today[input] = stdout ? JSON.parse(stdout) : stderr;
    }
  });

  test.each(Object.keys(recorded))('gets the same pods, causes and blockers for %s', (input) => {
    expect(factsOf(today[input])).toMatchObject(factsOf(recorded[input]));
  });

  test('finds every field, with the same type', () => expectSameFields(today, recorded));
});
