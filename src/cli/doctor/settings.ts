import { anyPattern } from '../../common/patterns.js';
import type { Runbook } from '../../config/runbooks.js';
import type { SettingsFile } from '../../config/settings-file.js';
import { failure, ok, warning, type Check } from './check.js';

const REMEDY = "Add the namespace to the channel's `namespaces` in the settings file, or route it elsewhere.";

/** An alert is never sent to a channel that may not see its namespace, so such a route does nothing. */
export function checkRoutes({ routes, channels }: SettingsFile): Check[] {
  return routes.flatMap(({ channel, namespaces }, at): Check[] => {
    const visible = channels[channel]?.namespaces;
    if (!visible || !namespaces) return [];
    const unseen = namespaces.filter((name) => !anyPattern(visible)(name));
    if (unseen.length === 0) return [];
    const overlaps = unseen.every((pattern) => visible.some(anyPattern([pattern])));
    const route = `routes[${at}] sends ${unseen.join(', ')} to ${channel}`;
    return [
      overlaps
        ? warning(`${route}, which may see only part of that`, REMEDY)
        : failure(`${route}, which may not see that`, REMEDY),
    ];
  });
}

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
