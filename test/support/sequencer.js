import Sequencer from '@jest/test-sequencer';

/** On a new machine jest goes by a file's size, and a short file that runs for minutes would then end the run alone. */
const LONGEST = /chaos|e2e\/(alerts|fleet|races|pull-requests|upgrade|last-defence|walk-through)|deploy\/chart/;
const LONG = /\/e2e\/|differential|seeded/;

const rankOf = ({ path }) => [LONGEST, LONG, /./].findIndex((pattern) => pattern.test(path));

export default class LongestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((one, other) => rankOf(one) - rankOf(other));
  }
}
