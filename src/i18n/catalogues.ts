// oxlint-disable-next-line no-restricted-imports -- the catalogues are loaded once, like any other module
import { createRequire } from 'node:module';
import { createInstance } from 'i18next';
import { LANGUAGES, type Language } from './language.js';
import type { Key } from './phrase.js';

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
