/** Every language, by the name of its file in locales/, with what people and Slack call it. */
const ALIASES = {
  en: /^(en([-_].*)?|english|英文|英语)$/i,
  'zh-CN': /^(zh([-_].*)?|cn|chinese|中文|简体中文|汉语)$/i,
};

export type Language = keyof typeof ALIASES;

export const LANGUAGES = Object.keys(ALIASES) as Language[];

/** For help and error messages on the command line. */
export const LANGUAGE_CHOICES = LANGUAGES.join(' or ');

/** From a flag, a setting or a Slack locale. */
export const languageNamed = (name: string | undefined): Language | undefined =>
  LANGUAGES.find((language) => ALIASES[language].test(name ?? ''));

/** A stored value lacks the languages that were added after it was written. */
export type Translated<T> = Partial<Record<Language, T>> & { en: T };

export const inEveryLanguage = <T>(make: (language: Language) => T): Translated<T> =>
  Object.fromEntries(LANGUAGES.map((language) => [language, make(language)])) as Translated<T>;

export const inLanguage = <T>(translated: Translated<T>, language: Language): T =>
  translated[language] ?? translated.en;
