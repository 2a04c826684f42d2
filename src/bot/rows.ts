import type { Stuck } from '../diagnosis/stuck.js';
import { listed, mostPodsFirst } from '../queries/list.js';
import { MOST_ROWS, type Row } from '../slack/views/replies.js';
import { inquiryOf, type Bot } from './bot.js';

/** As many as a message shows. Each takes a diagnosis, so each gives way to acknowledgements. */
export async function rowsFor(bot: Bot, all: readonly Stuck[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const stuck of mostPodsFirst(bot.live.cluster, all).slice(0, MOST_ROWS)) {
    await bot.eventLoop.nextTurn();
    rows.push(listed(inquiryOf(bot), stuck));
  }
  return rows;
}
