import { expect } from '@jest/globals';

/** Every field with its type, as in `.diagnoses[].pod.name: string`. */
function fieldsOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (value === null) return [`${path}: null`];
  const children = typeof value === 'object' ? Object.entries(value) : [];
  return [`${path}: ${typeof value}`, ...children.flatMap(([name, child]) => fieldsOf(child, `${path}.${name}`))];
}

const pathOf = (field: string) => field.split(': ')[0];

/** It takes the outputs for all inputs together, since a correction may take a piece of advice from one of them. */
export function expectSameFields(today: object, recorded: object) {
  const before = new Set(fieldsOf(Object.values(recorded)));
  const paths = new Set([...before].map(pathOf));
  const now = new Set(fieldsOf(Object.values(today)).filter((field) => paths.has(pathOf(field))));
  expect([...now].sort()).toEqual([...before].sort());
}
