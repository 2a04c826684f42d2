import { expect, test } from '@jest/globals';
import { scenarios } from '../support/fixtures.js';
import { explained } from '../support/offline.js';

test.each(Object.entries(scenarios))('%s gives its cause, evidence and fix', (_name, { snapshot, expected }) => {
  const { causes, text, chinese, fixes } = explained(snapshot, expected.target.split('/').at(-1));
  if (expected.headline) expect(causes[0]).toBe(expected.headline);
  for (const mention of expected.mentions) {
    expect(text).toContain(mention);
    expect(chinese).toContain(mention);
  }
  expect(fixes[0]?.steps ?? null).toEqual(expected.fix);
  if (expected.risk) expect(fixes[0].risk).toBe(expected.risk);
});
