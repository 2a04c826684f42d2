import { NAME, type Tokens } from './tokens.js';

export const DEED = 'drain|scale|change|add|reduce|remove|upkeep|action';
/** The words that ask what would happen, and not what is so. */
export const AHEAD = 'can|suppose|feasible|fits|impact';
export const OF_A_CLUSTER = 'workload|place|cluster|node|pool|replica|cpu|memory|gpu|resources';
export const SUBJECT = `${NAME}|number`;

/** Whether a clause is a question or a request. */
export const isAsking = (clause: Tokens): boolean =>
  clause.has('asks|request|suppose|why|who|howMany|fits|impact') ||
  (clause.has('feasible') && !clause.has('opens|it feasible')) ||
  (clause.has('look') && !clause.has('intends'));

/** Whether a sentence has the form of a question or a request, and not only the words of one. */
export const isPutAsQuestion = (tokens: Tokens): boolean => tokens.has('asks|request|suppose|why|howMany|help');

/** "Why is there no room?" and "it is still stuck" are about what is so now. */
export function isAboutNow(tokens: Tokens): boolean {
  if (tokens.has('why')) return true;
  if (tokens.has('suppose')) return false;
  const statesTrouble = (clause: Tokens): boolean => clause.has('trouble') && !clause.has('can|asks|feasible|without');
  return (
    (tokens.has('workload') && tokens.has('opens trouble')) ||
    (tokens.clauses().some(statesTrouble) && !tokens.has('fits'))
  );
}
