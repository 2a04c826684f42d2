import type { Runbook } from '../../config/runbooks.js';
import { failure, ok, type Check } from './check.js';

/** The address is not tried, since any call may add nodes. */
export const checkRunbooks = (runbooks: readonly Runbook[], env: NodeJS.ProcessEnv): Check[] =>
  runbooks.map(({ name, secretEnv }) =>
    env[secretEnv]?.trim()
      ? ok(`runbook ${name} has its secret`)
      : failure(
          `runbook ${name}: ${secretEnv} is not set`,
          'Set it to the secret that the runbook checks requests with.',
        ),
  );
