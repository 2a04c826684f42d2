import { createHash, randomBytes } from 'node:crypto';

export const newId = (): string => randomBytes(12).toString('hex');

export const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);
