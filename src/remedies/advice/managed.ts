import type { Manager } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { toYaml } from '../kubectl.js';
import type { Advice } from '../remedy.js';

/** Says who must make a change, and where. */
export function managerSentence({ name: workload, isParentPod }: Subject, manager: Manager): Phrase {
  if (isParentPod) return phrase('manager.parent-pod', { name: manager.name });
  if (manager.tool === 'other') return phrase('manager.other', { workload, tool: { plain: manager.name } });
  const kind = manager.tool === 'operator' ? manager.kind : '';
  return phrase(`manager.${manager.tool}`, { workload, name: manager.name, kind: { plain: kind } });
}

/** Charts take most of a pod spec's fields by the same names, and the main container's `resources` at the top. */
function asHelmValues({ containers, ...others }: Record<string, unknown>): Record<string, unknown> {
  const [only, ...more] = (containers ?? []) as { resources: unknown }[];
  return only && more.length === 0 ? { resources: only.resources, ...others } : { containers, ...others };
}

/** No patch: it would be reverted, or make the next upgrade fail with a conflict. */
export function managedAdvice(
  says: Phrase,
  change: Record<string, unknown>,
  subject: Subject,
  manager: Manager,
): Advice {
  const sentences = [says, managerSentence(subject, manager)];
  const isChart = manager.tool === 'helm' || manager.tool === 'flux-helm';
  if (!isChart) return { says: sentences, yaml: toYaml(change) };
  return { says: [...sentences, phrase('manager.values-convention')], yaml: toYaml(asHelmValues(change)) };
}
