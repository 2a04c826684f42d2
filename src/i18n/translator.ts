import { formatTaint } from '../cluster/model/node.js';
import { keyOf } from '../cluster/model/pod.js';
import { namesTaint, type Redaction } from '../cluster/redact.js';
import { memoized } from '../common/collections.js';
import { template } from './catalogues.js';
import type { Language } from './language.js';
import { phrase, type Key, type Phrase, type Value, type Values } from './phrase.js';
import { clip, joinText, plainText, type Text } from './text.js';

/** Who is reading, and what they may be shown. */
export interface Audience {
  language: Language;
  sees?: (namespace: string) => boolean;
  /** Masks the names in a component's message that the audience may not see. */
  redact?: (redaction: Redaction) => string;
  hidesTaints?: boolean;
  /** Objects in this namespace go by their bare names. */
  namespace?: string;
  /** The cluster that is spoken of, for buttons that lead back to it. */
  cluster?: string;
  /** The same, where there are others that it could be taken for. */
  namedCluster?: string;
  /** The text stays on view, where a duration would go stale. It gets the starting time, whose age Slack works out. */
  isLasting?: boolean;
}

export const MOST_LISTED = 5;
const LONGEST_VALUE = 420;
const TOKEN = /\{\{(\w+)\}\}|`([^`]+)`|([^`{]+|\{)/g;

/** `toLocaleString` makes a new one whenever the language changes. */
const numbersIn = memoized((language: Language) => new Intl.NumberFormat(language));

const isList = (value: Value): value is readonly Value[] => Array.isArray(value);

/** Between two characters, or after a full-width bracket unless a row of facts goes on. */
const NEEDLESS_SPACE = /(?<=\p{sc=Han}) (?=\p{sc=Han})|(?<=）) (?!·)/gu;

/** A template spaces its placeholders for code, which is wrong when one is filled with Chinese words. */
function withoutSpacesInChinese(text: Text): Text {
  const joined: Text = [];
  for (const span of text) {
    const last = joined.at(-1);
    if (last && 'words' in last && 'words' in span)
      joined[joined.length - 1] = { words: (last.words + span.words).replace(NEEDLESS_SPACE, '') };
    else joined.push(span);
  }
  return joined;
}

/** Says phrases to one audience. Values never pass through a template, so they cannot act as markup. */
export class Translator {
  /** `quotes` are the messages that quoted values come from. */
  constructor(
    readonly audience: Audience,
    private readonly quotes: readonly string[] = [],
  ) {}

  say(key: Key, values: Values = {}): Text {
    const count = typeof values['count'] === 'number' ? values['count'] : undefined;
    const spans = [...template(this.audience.language, key, count).matchAll(TOKEN)].flatMap(
      ([, name, code, words = '']): Text => {
        if (name === undefined) return [code === undefined ? { words } : { code }];
        const value = values[name];
        if (value === undefined) throw new Error(`The sentence ${key} needs a value for ${name}`);
        return this.show(value);
      },
    );
    return withoutSpacesInChinese(spans);
  }

  plain(key: Key, values?: Values): string {
    return plainText(this.say(key, values));
  }

  /** Whole sentences, one after another. */
  paragraph(sentences: readonly Phrase[]): Text {
    return this.sentences(...sentences.map((sentence) => this.show(sentence)));
  }

  /** The same, for sentences that have been said already. */
  sentences(...texts: Text[]): Text {
    return this.join(texts, 'join.sentences');
  }

  /** Short facts on one line. */
  facts(...values: Value[]): Text {
    const shown = values.map((value) => this.show(value));
    return joinText(shown, ' · ');
  }

  join(parts: readonly Text[], separator: Key): Text {
    return joinText(parts, template(this.audience.language, separator));
  }

  show(value: Value): Text {
    if (typeof value === 'string') return [{ code: clip(value, LONGEST_VALUE) || '""' }];
    if (typeof value === 'number') return [{ words: numbersIn(this.audience.language).format(value) }];
    if (isList(value)) return this.list(value);
    if ('phrase' in value) return this.say(value.phrase, value.values);
    if ('plain' in value) return [{ words: value.plain }];
    if ('spans' in value) return value.spans;
    if ('quoted' in value) return this.show(this.quote(value.quoted));
    if ('identifier' in value) return this.maySee(value) ? this.show(value.identifier) : this.say('hidden.text');
    if ('since' in value)
      return this.audience.isLasting
        ? this.say('time.since', { time: { spans: [{ time: value.since, hasAge: true }] } })
        : this.say('time.for', { duration: duration(value.now - value.since) });
    if ('sentences' in value) return this.maySee(value) ? this.paragraph(value.sentences) : this.say('hidden.text');
    if ('time' in value || 'slackId' in value) return [value];
    if ('effect' in value) return this.audience.hidesTaints ? this.say('hidden.text') : this.show(formatTaint(value));
    if (!this.maySee(value)) return this.say('hidden.object');
    return this.show(value.namespace === this.audience.namespace ? value.name : keyOf(value));
  }

  /** A component's message or a part of one, as far as the audience may see it. */
  quote(text: string): string {
    const { redact, hidesTaints } = this.audience;
    const mask = this.plain('hidden.text');
    if (hidesTaints && [text, ...this.quotes.filter((whole) => whole.includes(text))].some(namesTaint)) return mask;
    return redact?.({ text, mask, context: this.quotes.join(' ') }) ?? text;
  }

  list(items: readonly Value[], most = MOST_LISTED): Text {
    const visible = this.audience.sees ? items.filter((item) => this.maySee(item)) : items;
    const hidden = items.length - visible.length;
    const shown = visible.length > most + 1 ? visible.slice(0, most) : visible;
    let text = this.join(
      shown.map((item) => this.show(item)),
      'join.items',
    );
    if (shown.length < visible.length)
      text = this.say('list.and-more', { items: { spans: text }, count: visible.length - shown.length });
    if (hidden === 0) return text;
    return this.say(shown.length > 0 ? 'list.and-hidden' : 'list.hidden', { items: { spans: text }, count: hidden });
  }

  private maySee(value: Value): boolean {
    return typeof value !== 'object' || !('namespace' in value) || (this.audience.sees?.(value.namespace) ?? true);
  }
}

export function duration(ms: number): Phrase {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 60)
    return phrase('duration.seconds', { seconds: seconds < 10 ? Math.round(seconds * 10) / 10 : Math.round(seconds) });
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return phrase('duration.minutes', { minutes });
  if (minutes < 48 * 60) return phrase('duration.hours', { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
  return phrase('duration.days', { days: Math.round(minutes / 60 / 24) });
}
