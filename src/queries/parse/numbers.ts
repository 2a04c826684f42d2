const ENGLISH = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten'];
const CHINESE = '一二三四五六七八九';

/** English words go up to ten, and Chinese ones up to 99. */
export const NUMBER_WORD = `\\b(?:${ENGLISH.join('|')})\\b|(?<![两十百千${CHINESE}])(?:[${CHINESE}]?十[${CHINESE}]?|[两${CHINESE}])(?![十百千])`;

export function numberOf(written: string): number {
  if (/\d/.test(written)) return Number(written);
  if (ENGLISH.includes(written)) return ENGLISH.indexOf(written) + 1;
  const digitOf = (digit: string): number => (digit ? CHINESE.indexOf(digit.replace('两', '二')) + 1 : 0);
  const [first = '', ones] = written.split('十');
  return ones === undefined ? digitOf(first) : (digitOf(first) || 1) * 10 + digitOf(ones);
}
