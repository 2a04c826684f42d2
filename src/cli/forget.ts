import { connectRedis } from '../app/connect-redis.js';
import { blaming } from '../common/errors.js';
import { readSettings } from '../config/settings.js';
import { useProxy, webClient } from '../slack/client.js';
import { appIdOf } from '../slack/workspace.js';
import { FleetStore } from '../store/fleet-store.js';

/** Takes a retired cluster out of its fleet. Its records stay until they expire. */
export async function forget(name: string, env: NodeJS.ProcessEnv): Promise<string> {
  const { SLACK_BOT_TOKEN, SLACK_API_URL, REDIS_URL } = readSettings(env);
  if (!REDIS_URL) throw new Error("REDIS_URL is not set. Run this with the receiver's settings.");
  useProxy(env);
  const web = webClient(SLACK_BOT_TOKEN, SLACK_API_URL);
  const identity = await web.auth.test().catch(blaming('Slack did not take SLACK_BOT_TOKEN'));
  const fleet = new FleetStore(
    await connectRedis(REDIS_URL, env).catch(blaming('REDIS_URL cannot be used')),
    appIdOf(identity),
  );
  const names = [...(await fleet.members.all()).keys()].sort();
  if (!names.includes(name))
    throw new Error(`This fleet has no cluster "${name}". It has: ${names.join(', ') || 'none'}.`);
  await fleet.forget(name);
  return `Forgot ${name}. If Unpend still runs there, it joins again.`;
}
