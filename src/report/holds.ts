import { resourceName } from '../diagnosis/amounts.js';
import type { Hold } from '../diagnosis/queues/hold.js';
import { phrase, type Phrase, type Values } from '../i18n/phrase.js';

function figuresOf(hold: Hold): Values {
  switch (hold.state) {
    case 'short':
      return { resource: resourceName(hold.resource), amount: hold.amount };
    case 'too-large':
      return { resource: resourceName(hold.resource), amount: hold.amount, most: hold.most };
    case 'check':
    case 'check-rejected':
      return { check: hold.check };
    case 'gang-short':
      return { members: hold.members, needed: hold.needed };
    default:
      return {};
  }
}

export const holdSentence = (hold: Hold): Phrase =>
  phrase(`held.${hold.state}`, { system: phrase(`held.by.${hold.system}`), name: hold.name ?? '', ...figuresOf(hold) });
