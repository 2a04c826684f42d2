import { beforeAll, describe, expect, test } from '@jest/globals';
import { pathIn, readJson, releases } from '../../sandbox/release/recording.js';
import { unpend } from '../support/cli.js';

/** Every field with its type, as in `.diagnoses[].pod.name: string`. */
function fieldsOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (value === null) return [`${path}: null`];
  const children = typeof value === 'object' ? Object.entries(value) : [];
  return [`${path}: ${typeof value}`, ...children.flatMap(([name, child]) => fieldsOf(child, `${path}.${name}`))];
}

const pathOf = (field: string) => field.split(': ')[0];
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

  // Over all inputs together, since a correction may take a piece of advice from one of them.
  test('finds every field, with the same type', () => {
    const before = new Set(fieldsOf(Object.values(recorded)));
    const paths = new Set([...before].map(pathOf));
    const now = new Set(fieldsOf(Object.values(today)).filter((field) => paths.has(pathOf(field))));
    expect([...now].sort()).toEqual([...before].sort());
  });
});
