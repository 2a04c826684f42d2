import { z } from 'zod';
import { durationField, listOf, patterns, strictSection, word } from './fields.js';
import { plainAddress, variable } from './pull-requests.js';

const NOT_A_COUNT = 'must be a whole number from 1 to 1000';

export const RUNBOOKS = listOf(
  strictSection({
    name: word.pipe(z.string().regex(/^[\w.-]{1,63}$/, 'must be one word, such as add-nodes')),
    url: plainAddress(/^https?:$/, 'https://automation.example.com/add-nodes'),
    secretEnv: variable,
    pools: patterns,
    maxNodes: z.int(NOT_A_COUNT).min(1, NOT_A_COUNT).max(1000, NOT_A_COUNT),
    wait: durationField.refine((ms) => ms > 0 && ms <= 3_600_000, 'must be between 1s and 1h').default(15 * 60_000),
  }),
).refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'must each have a name of their own');

export type Runbook = z.infer<typeof RUNBOOKS>[number];
