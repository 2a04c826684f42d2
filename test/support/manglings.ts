const wrap = (text: string, pattern: RegExp) => text.replace(pattern, '$&\n');
const middleOf = (text: string, mark: string) => text.indexOf(mark) + 4;

/** What happens to kubectl's output on its way to a chat. */
export const MANGLINGS: Record<string, (text: string) => string> = {
  clean: (text) => text,
  'a prompt and prose': (text) =>
    `Any idea why it's pending? 0/1 again!\nroot@master:~# kubectl describe po x\n${text}\nroot@master:~# \nThanks`,
  'Chinese prose': (text) => `大佬们，Pod 一直起不来：${text.trim()}这是什么原因？`,
  'indentation lost': (text) => text.replace(/^ +/gm, ''),
  'spaces collapsed': (text) => text.replace(/ +/g, ' '),
  'blank lines doubled': (text) => text.replaceAll('\n', '\n\n'),
  'wrapped at words': (text) => wrap(text, /.{50,60} /g),
  'wrapped inside words': (text) => wrap(text, /.{80}/g),
  'one line': (text) => text.replace(/\s+/g, ' '),
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a code fence': (text) => `\`\`\`${text.trim()}\`\`\``,
  'a quotation': (text) => text.replace(/^/gm, '&gt; '),
  "Slack's entities and links": (text) =>
    text
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;')
      .replace(/[\w.-]+\.(io|com)\b[\w/:.-]*/g, '<http://$&|$&>'),
  'curly quotes': (text) => text.replaceAll("'", '’').replace(/"([^"]*)"/g, '“$1”'),
  'no apostrophes': (text) => text.replaceAll("'", ''),
  'no-break spaces': (text) => text.replaceAll(' ', '\u00a0'),
  'cut at the start': (text) => (text.includes('Warning') ? text.slice(middleOf(text, 'Warning')) : text),
  'cut at the end': (text) => (text.includes('preemption') ? text.slice(0, middleOf(text, 'preemption')) : text),
};
