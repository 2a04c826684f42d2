import { newAgentKeys, newReceiverKeys, receiverKeys } from '../src/config/keys.js';

/** The role and keys of each of so many bots: a receiver, and then agents. */
export function fleetSettings(count: number): Record<string, string>[] {
  const receiver = newReceiverKeys();
  const agent = (): Record<string, string> => ({
    UNPEND_ROLE: 'agent',
    SLACK_APP_TOKEN: '',
    SLACK_SIGNING_SECRET: '',
    UNPEND_SIGNING_KEY: '',
    ...newAgentKeys(receiverKeys.parse(receiver['UNPEND_RECEIVER_KEYS'])),
  });
  return [receiver, ...Array.from({ length: count - 1 }, agent)];
}
