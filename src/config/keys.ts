import { createPrivateKey, createPublicKey, generateKeyPairSync, randomBytes, type KeyObject } from 'node:crypto';
import { z } from 'zod';

const NOT_A_KEY = 'is not a key that `unpend keys` made';

const keyFrom = (parse: (key: Buffer) => KeyObject): z.ZodType<KeyObject, string> =>
  z.string().transform((text, context) => {
    try {
      const key = parse(Buffer.from(text, 'base64url'));
      if (key.asymmetricKeyType === 'ed25519') return key;
    } catch {
      // OpenSSL's own message says nothing that would help.
    }
    context.addIssue(NOT_A_KEY);
    return z.NEVER;
  });

export const signingKey = keyFrom((key) => createPrivateKey({ key, format: 'der', type: 'pkcs8' }));

export const receiverKeys = z
  .string()
  .transform((list) => list.split(/[\s,]+/).filter(Boolean))
  .pipe(z.array(keyFrom((key) => createPublicKey({ key, format: 'der', type: 'spki' }))).min(1, NOT_A_KEY));

export const sealKey = z.string().regex(/^[\w-]{43,}$/, NOT_A_KEY);

/** The public half, as UNPEND_RECEIVER_KEYS holds it. */
export const formatPublicKey = (key: KeyObject): string =>
  (key.type === 'public' ? key : createPublicKey(key)).export({ format: 'der', type: 'spki' }).toString('base64url');

export const newAgentKeys = (receivers: readonly KeyObject[]): Record<string, string> => ({
  UNPEND_RECEIVER_KEYS: receivers.map(formatPublicKey).join(),
  UNPEND_SEAL_KEY: randomBytes(32).toString('base64url'),
});

export function newReceiverKeys(): Record<string, string> {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const UNPEND_SIGNING_KEY = privateKey.export({ format: 'der', type: 'pkcs8' }).toString('base64url');
  return { UNPEND_SIGNING_KEY, ...newAgentKeys([publicKey]) };
}
