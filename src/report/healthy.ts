import type { Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import { phrase } from '../i18n/phrase.js';
import type { Translator } from '../i18n/translator.js';
import { kubectl } from '../remedies/kubectl.js';
import type { Block } from './report-shape.js';

/** What to say about something that is not Pending. People often mistake a crash loop for it. */
export function notPendingBlocks(subject: Subject, pods: readonly Pod[], translator: Translator): Block[] {
  for (const pod of pods) {
    const crashing = pod.trouble?.containers.find(
      ({ init, reason, state, exitCode }) =>
        !init && (reason === 'CrashLoopBackOff' || (state === 'terminated' && exitCode)),
    );
    if (!crashing) continue;
    const sentences = [
      phrase('healthy.crashing', { subject, container: crashing.name }),
      ...(crashing.exitCode ? [phrase('note.exit-code', { code: crashing.exitCode })] : []),
      phrase('healthy.read-logs'),
    ];
    const command = kubectl(
      pod,
      'logs',
      pod.name,
      '-c',
      crashing.name,
      ...(crashing.state === 'waiting' ? ['--previous'] : []),
    );
    return [
      { type: 'text', text: translator.paragraph(sentences) },
      { type: 'code', code: command },
    ];
  }
  const phases = [...new Set(pods.map(({ phase, deleting }) => (deleting ? 'Terminating' : phase)))];
  const text =
    pods.length === 0
      ? translator.say('healthy.no-pods', { subject })
      : translator.say('healthy.pods', { subject, count: pods.length, phases });
  return [{ type: 'text', text }];
}
