import { isOfRunbook, type Change } from '../../cluster/change.js';
import type { Bot } from '../bot.js';
import { PATCHING } from '../deliveries/patch.js';

export const cachedUidOf = ({ live }: Pick<Bot, 'live'>, change: Change): string | undefined =>
  isOfRunbook(change) ? undefined : PATCHING.cachedUid!(live.cluster, change);
