/** Errors that mean the app sent something wrong, as opposed to meeting a closed channel or a missing scope. */
const MALFORMED = new Set([
  'cant_update_message',
  'exchanged_trigger_id',
  'expired_trigger_id',
  'expired_url',
  'invalid_arguments',
  'invalid_blocks',
  'invalid_json',
  'invalid_trigger_id',
  'message_not_found',
  'msg_blocks_too_long',
  'msg_too_long',
  'no_text',
  'operation_timeout',
  'unknown_method',
  'used_url',
]);

/** Slack saying no, with one of its own error codes. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly details: string[] = [],
  ) {
    super([code, ...details].join(': '));
  }

  get malformed(): boolean {
    return MALFORMED.has(this.code);
  }
}
