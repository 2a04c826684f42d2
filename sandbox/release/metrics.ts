import { controlsOf, textOf, USERS, type Message } from '../slack/index.js';
import { until } from '../wait.js';
import { settledPods } from './cluster-state.js';
import { pinnedTo, tainted } from './objects.js';
import type { Stage } from './stage.js';

/** `values` lists what each label was, as in `queue="people"`. The recording of 0.1.0 has none. */
export type MetricShapes = Record<string, { type: string; labels: string[]; values?: string[] }>;

const sortedSet = (items: string[] | null): string[] => [...new Set(items)].sort();

/** The bot's own metrics. A label shows only once its metric has a sample. */
export async function metricShapes(botUrl: string): Promise<MetricShapes> {
  const page = await (await fetch(`${botUrl}/metrics`)).text();
  const shapes: MetricShapes = {};
  for (const [, name = '', type = ''] of page.matchAll(/^# TYPE (unpend_\w+) (\w+)$/gm)) {
    const samples = page.match(new RegExp(`^${name}(_bucket)?\\{.*\\}`, 'gm'))?.join() ?? '';
    shapes[name] = {
      type,
      labels: sortedSet(samples.match(/\w+(?==")/g)),
      values: sortedSet(samples.match(/\w+="[^"]*"/g)),
    };
  }
  return shapes;
}

/** Gives every metric a sample: a fix is refused, applied and undone, another is rejected, and a Slack call fails. */
export async function fillMetrics({ cluster, slack }: Stage): Promise<void> {
  const objects = ['counted-fix', 'counted-rejection'].flatMap((name) => pinnedTo(tainted(), name));
  await cluster.create(objects);
  await settledPods(cluster, objects);
  const click = async (name: string, action: string, user: string = USERS.approver): Promise<void> => {
    const hasIt = (reply: Message): boolean => controlsOf(reply).some(({ action_id }) => action_id === action);
    const head = await until(() => slack.messages().find((message) => textOf(message).includes(name)));
    await slack.click(await until(() => slack.replies(head).find(hasIt)), action, { user });
  };
  const whisperAfter = async (action: () => Promise<unknown>): Promise<void> => {
    const before = slack.privateMessages(USERS.member).length;
    await action();
    await until(() => slack.privateMessages(USERS.member)[before], { what: 'a private reply' });
  };

  await slack.command('counted-fix');
  await whisperAfter(() => click('counted-fix', 'approve', USERS.member));
  await click('counted-fix', 'approve');
  await click('counted-fix', 'undo');
  await slack.command('counted-rejection');
  await click('counted-rejection', 'reject');
  slack.fail('response_url', { status: 500 });
  await whisperAfter(() => slack.command('help', { user: USERS.member }));
}
