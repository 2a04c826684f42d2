import { test } from '@jest/globals';
import { NOW } from '../fixtures/incidents/company.js';
import { everyday } from '../fixtures/incidents/everyday.js';
import { harder } from '../fixtures/incidents/harder.js';
import { expectAnswer } from '../support/expectations.js';
import { explained } from '../support/offline.js';

test.each([...everyday, ...harder])('$name', ({ about, objects, target, expected }) => {
  const answer = explained(objects, target.split('/')[1], {}, Number(new Date(NOW)));
  if (process.env.PRINT_ANSWERS) process.stdout.write(`\n${about}\n${answer.text}\n`);
  expectAnswer(answer, expected);
});
