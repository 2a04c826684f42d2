import { amountOf, figureOf, resourceName } from '../diagnosis/amounts.js';
import type { Hold } from '../diagnosis/queues/hold.js';
import { phrase, type Phrase, type Values } from '../i18n/phrase.js';

function figuresOf(hold: Hold): Values {
  switch (hold.state) {
    case 'short':
      return { resource: resourceName(hold.resource), amount: hold.amount };
    case 'too-large':
      return { resource: resourceName(hold.resource), amount: hold.amount, most: hold.most };
    case 'topology':
      return { topology: hold.topology };
    case 'check':
    case 'check-rejected':
      return { check: hold.check };
    case 'gang-short':
      return { members: hold.members, needed: hold.needed };
    default:
      return {};
  }
}

export function holdSentence(hold: Hold): Phrase {
  const names = { system: phrase(`held.by.${hold.system}`), name: hold.name ?? '' };
  if ('queues' in hold && hold.queues?.length)
    return phrase(`held.${hold.state}.others`, { ...names, queues: hold.queues });
  if (hold.state === 'full' && hold.usage) {
    const { resource, needed, used, most } = hold.usage;
    const figures = {
      used: figureOf(resource, used),
      most: amountOf(resource, most),
      amount: figureOf(resource, needed),
    };
    return phrase('held.full.figures', { ...names, ...figures });
  }
  return phrase(`held.${hold.state}`, { ...names, ...figuresOf(hold) });
}
