import type { Thread } from './thread.js';

/** Format v1 has other names for two fields, and released versions read and write it too. */
type StoredThread = Omit<Thread, 'offerGroups' | 'announced'> & {
  slots: Thread['offerGroups'];
  told?: Thread['announced'];
};

export const threadFormat = {
  write: ({ offerGroups, announced, ...rest }: Thread): StoredThread => ({
    ...rest,
    slots: offerGroups,
    told: announced,
  }),
  read(stored: object): Thread {
    const { slots, told, ...rest } = stored as StoredThread;
    return { ...rest, offerGroups: slots, announced: told };
  },
};
