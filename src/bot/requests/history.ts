import { Translator } from '../../i18n/translator.js';
import type { Message } from '../../slack/views/blocks.js';
import { historyView } from '../../slack/views/history.js';
import { isInScope } from '../authorise.js';
import type { Bot } from '../bot.js';

export async function showHistory(
  { store, rules }: Bot,
  translator: Translator,
  { page, namespace }: { page?: number; namespace?: string },
): Promise<Message> {
  const entries = (await store.wholeAudit()).filter(({ subject }) =>
    isInScope(subject.namespace, translator.audience, namespace),
  );
  return historyView(entries, translator, rules.clusterName, { page, namespace });
}
