import type { FindingOf } from '../../diagnosis/diagnosis.js';
import { phrase } from '../../i18n/phrase.js';
import type { Command } from '../command.js';
import { kubectl, logsOf } from '../kubectl.js';
import type { Advice } from '../remedy.js';

function startUpCommand({ problem }: FindingOf<'start-up'>, node: string): Command | undefined {
  switch (problem) {
    case 'csi-driver':
    case 'device-driver':
    case 'network':
    case 'no-network-plugin':
    case 'no-addresses':
      return kubectl({}, 'get', 'pods', '-A', `--field-selector=spec.nodeName=${node}`);
    case 'runtime-handler':
      return kubectl({}, 'get', 'runtimeclasses');
    default:
      return undefined;
  }
}

export const adviceOnStartUp = (finding: FindingOf<'start-up'>, node: string | null | undefined): Advice => ({
  says: [phrase(`advice.start-up.${finding.problem}`)],
  command: node ? startUpCommand(finding, node) : undefined,
});

export function adviceOnInit({ container }: FindingOf<'init'>, pod: { namespace?: string; name?: string }): Advice {
  const { name, state, restarts, awaitsProbe } = container;
  return {
    says: [phrase(awaitsProbe ? 'advice.sidecar-probe' : 'advice.init-logs')],
    command: logsOf(pod, name, state === 'waiting' && restarts > 0),
  };
}
