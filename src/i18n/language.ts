// oxlint-disable-next-line no-restricted-imports -- the catalogues are loaded once, like any other module
import { createRequire } from 'node:module';
import { createInstance } from 'i18next';
import type { Key } from './phrase.js';

export const LANGUAGES = ['en', 'zh-CN'] as const;

export type Language = (typeof LANGUAGES)[number];

const ALIASES: Record<Language, RegExp> = {
  en: /^(en([-_].*)?|english|英文|英语)$/i,
  'zh-CN': /^(zh([-_].*)?|cn|chinese|中文|简体中文|汉语)$/i,
};

/** From a flag, a setting or a Slack locale. */
export const languageNamed = (name: string | undefined): Language | undefined =>
  LANGUAGES.find((language) => ALIASES[language].test(name ?? ''));

const load = createRequire(import.meta.url);
const i18n = createInstance();
void i18n.init({
  initAsync: false,
  keySeparator: false,
  nsSeparator: false,
  fallbackLng: 'en',
  resources: Object.fromEntries(
    LANGUAGES.map((language) => [language, { translation: load(`#locales/${language}.json`) as object }]),
  ),
});

/** The sentence with its placeholders still in it, in the plural form for `count`. */
export const template = (language: Language, key: Key, count?: number): string =>
  i18n.t(key, { lng: language, count, skipInterpolation: true });
