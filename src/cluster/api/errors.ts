import { maskSecrets } from '../../common/mask.js';

/** A webhook may quote what it was sent, so the message is masked here, before anything can print or store it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(maskSecrets(message));
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

export const unlessGone = (error: unknown): undefined => {
  if (!hasStatus(error, 404)) throw error;
};
