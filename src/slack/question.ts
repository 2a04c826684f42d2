export type { FollowUp } from '../queries/parse/sentence.js';
