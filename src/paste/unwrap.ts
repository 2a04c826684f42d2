/** Undoes what Slack does to typed text: links around anything with a dot, and three entities. */
export const fromSlackMarkup = (text: string): string =>
  text
    .replace(/<(?:https?|mailto|tel):[^<>|\s]{0,2000}\|([^<>]{0,2000})>/g, '$1')
    .replace(/<(https?:[^<>|\s]{0,2000})>/g, '$1')
    .replace(/&(lt|gt|amp);/g, (_entity, name: string) => ({ lt: '<', gt: '>' })[name] ?? '&');

/** Without markup, colours or layout: each run of white space is one space or one line break. */
export const unwrap = (text: string): string =>
  fromSlackMarkup(text)
    // oxlint-disable-next-line no-control-regex -- a terminal's colour codes
    .replace(/\u001b\[[\d;]{0,20}m|\p{Cf}/gu, '')
    .replace(/```|^>+(?= )/gm, ' ')
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, (gap) => (gap.includes('\n') ? '\n' : ' '));
