import { parseEnv } from 'node:util';
import { blaming } from '../common/errors.js';
import { MIB, readText } from '../common/read-text.js';
import { newAgentKeys, newReceiverKeys, receiverKeys } from '../config/keys.js';

async function agentKeysFor(path: string): Promise<Record<string, string>> {
  const text = await readText(path, () => ({ bytes: MIB, of: 'a file of keys' })).catch(blaming(path));
  const { UNPEND_RECEIVER_KEYS } = parseEnv(text) as NodeJS.Dict<string>;
  const { data } = receiverKeys.safeParse(UNPEND_RECEIVER_KEYS);
  if (!data)
    throw new Error(`${path} has no valid UNPEND_RECEIVER_KEYS line. Give the file that \`unpend keys\` printed.`);
  return newAgentKeys(data);
}

/** New keys as an env file: a receiver's, or with the receiver's file, an agent's. */
export async function keys(receiverFile: string | undefined): Promise<string> {
  const made = receiverFile ? await agentKeysFor(receiverFile) : newReceiverKeys();
  return Object.entries(made)
    .map(([name, value]) => `${name}=${value}`)
    .join('\n');
}
