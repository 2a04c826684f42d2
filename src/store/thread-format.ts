import { inEveryLanguage, inLanguage, type Language, type Translated } from '../i18n/language.js';
import type { Text } from '../i18n/text.js';
import { Translator } from '../i18n/translator.js';
import type { Answer, Block, Part, PartText } from '../report/answer.js';
import type { OfferGroup, Thread } from './thread.js';

/** Format v1 joins a remedy to its buttons by their places in two lists. */
interface ReportV1 extends Record<'why' | 'withheld' | 'advice', Block[]> {
  headline: Text;
  fixes: PartText[];
  remedies?: (PartText | { fix: number })[];
}

type ThreadV1 = Omit<Thread, 'answers' | 'offerGroups' | 'gitOffers' | 'announced'> & {
  reports?: Translated<ReportV1>;
  slots: Omit<OfferGroup, 'partId'>[];
  gitOffers?: { id: string; remedy: number; withdrawn?: boolean }[];
  told?: Thread['announced'];
};

const withYamlMarked = (block: Block): Block =>
  block.type === 'code' && !block.code.startsWith('kubectl ') ? { ...block, isAboutYaml: true } : block;

function answerFromV1(report: ReportV1, language: Language): Answer {
  const { headline, fixes, remedies = fixes.map((_text, fix) => ({ fix })) } = report;
  const translator = new Translator({ language });
  const parts = [
    ...remedies.map((remedy, at): Part =>
      'fix' in remedy
        ? { id: `fix ${remedy.fix}`, role: 'fix', ...fixes[remedy.fix]! }
        : { id: `remedy ${at}`, role: 'suggestion', title: remedy.title, blocks: remedy.blocks.map(withYamlMarked) },
    ),
    ...(['withheld', 'why', 'advice'] as const)
      .map((role): Part => ({ id: role, role, title: translator.say(`report.${role}`), blocks: report[role] }))
      .filter(({ blocks }) => blocks.length > 0),
  ];
  return { mark: 'bad', title: [], headline, parts };
}

function threadFromV1({ reports, slots, gitOffers, told, ...rest }: ThreadV1): Thread {
  return {
    ...rest,
    answers: reports && inEveryLanguage((language) => answerFromV1(inLanguage(reports, language), language)),
    offerGroups: slots.map((slot, at) => ({ ...slot, partId: `fix ${at}` })),
    gitOffers: gitOffers?.map(({ remedy, ...offer }) => ({ ...offer, partId: `remedy ${remedy}` })),
    announced: told,
  };
}

export const threadFormat = {
  write: (thread: Thread): Thread => thread,
  read: (stored: object): Thread => ('slots' in stored ? threadFromV1(stored as ThreadV1) : (stored as Thread)),
};
