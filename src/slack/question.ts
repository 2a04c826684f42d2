import { kindNamed } from '../queries/target.js';

/** The words of a question about Pending that are no part of a name. */
const FILLER = new Set(
  (
    'why whys what whats which is are was were does do did has have isnt arent doesnt wont cant not no still so ' +
    'the my our this that a an any anything it there with to on of about wrong going up please pls can could you ' +
    'me tell check look at see help hi hey pending stuck waiting schedule scheduled scheduling start starting ' +
    'running get getting being state in namespace ns'
  ).split(' '),
);

const NAMESPACE_FORMS = [
  /([a-z\d][a-z\d-]*) ?命名空间/,
  /命名空间 ?([a-z\d][a-z\d-]*)/,
  /\bin (?:the )?(?:namespace |ns )?(?!pending\b|the\b)([a-z\d][a-z\d-]*)/,
];

type Question = { namespace?: string } & ({ verb: 'list' } | { verb: 'explain'; target: string });

export const namesIn = (text: string): string[] =>
  (text.match(/[a-z\d](?:[\w./-]*[a-z\d])?/g) ?? []).filter((word) => !FILLER.has(word));

/** A question in plain words, such as "why is api pending in shop?" or "为什么 api 卡住了". */
export function readQuestion(words: readonly string[]): Question | undefined {
  const text = words.join(' ');
  const [place = '', namespace] = NAMESPACE_FORMS.map((form) => form.exec(text)).find(Boolean) ?? [];
  const names = namesIn(text.replace(place, ' '));
  const [kind] = names.filter((word) => kindNamed(word));
  const [target, ...others] = names.filter((word) => word !== kind);
  if (others.length > 0) return undefined;
  const where = namespace && { namespace };
  // People say "the api pod" of a Deployment's pods too.
  return target
    ? { verb: 'explain', target: kind && kindNamed(kind) !== 'Pod' ? `${kind}/${target}` : target, ...where }
    : { verb: 'list', ...where };
}
