import type { Kind } from '../cluster.js';

/** Without any other kind, most pods can still be explained. */
export const isEssential = (kind: Kind): boolean => kind === 'Pod' || kind === 'Node';
