import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { textsIn } from './blocks.js';
import type { Arguments } from './content.js';
import { METHODS } from './methods.js';
import { Refusal } from './refusal.js';
import { RESPONSE_PATH } from './response-urls.js';
import type { Call, Workspace } from './workspace.js';

export const API_PATH = '/api/';
const RESPONSE_URL = 'response_url';
/** A form-encoded call carries these as JSON text. */
const NESTED_ARGUMENTS = ['blocks', 'view', 'metadata'];

/** Answers one request from the app: a Web API call or a post to a response URL. */
export async function answer(workspace: Workspace, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { pathname, search } = new URL(request.url ?? '/', workspace.url);
  const isResponse = pathname.startsWith(RESPONSE_PATH);
  if (!isResponse && !pathname.startsWith(API_PATH)) return void response.writeHead(404).end();

  const method = isResponse ? RESPONSE_URL : pathname.slice(API_PATH.length);
  const parsed = parseArguments(request, (await text(request)) || search);
  const { token = request.headers.authorization?.replace(/^Bearer /, ''), ...args } = parsed ?? {};
  const run = (): Record<string, unknown> | void => {
    if (!parsed) throw new Refusal('invalid_json');
    if (textsIn(args.blocks ?? []).join('').length > workspace.messageLimit) throw new Refusal('msg_blocks_too_long');
    if (isResponse) return workspace.responseUrls.post(pathname.slice(RESPONSE_PATH.length), args);
    return callMethod(workspace, method, token, args);
  };
  const record = (result: Call['result']): Call['result'] => {
    workspace.calls.push(structuredClone({ time: Date.now(), method, arguments: args, result }));
    return result;
  };
  const reply = (result: Call['result'], status: number = isResponse && !result.ok ? 400 : 200): void => {
    response.writeHead(status, { 'content-type': 'application/json', 'x-oauth-scopes': workspace.scopes.join(',') });
    response.end(JSON.stringify(record(result)));
  };

  const fault = workspace.faults.next(method, args.channel);
  if (!fault) {
    reply(resultOf(workspace, method, run));
  } else if ('hang' in fault) {
    record({ ok: false, error: 'hang' });
  } else if ('loseAnswer' in fault) {
    record(resultOf(workspace, method, run));
    response.destroy();
  } else if ('error' in fault) {
    reply({ ok: false, error: fault.error });
  } else {
    if (fault.status === 429) response.setHeader('retry-after', fault.retryAfter);
    reply({ ok: false, error: fault.status === 429 ? 'ratelimited' : 'internal_error' }, fault.status);
  }
}

function callMethod(workspace: Workspace, name: string, token: unknown, args: Arguments): Record<string, unknown> {
  const method = METHODS.get(name);
  if (!method) throw new Refusal('unknown_method');
  if (!token) throw new Refusal('not_authed');
  if (token !== workspace.botToken && token !== workspace.appToken) throw new Refusal('invalid_auth');
  if ((token === workspace.appToken) !== Boolean(method.needsAppToken)) throw new Refusal('not_allowed_token_type');
  if (method.scope && !workspace.scopes.includes(method.scope)) throw new Refusal('missing_scope');
  return method.run(workspace, args);
}

function resultOf(workspace: Workspace, method: string, run: () => Record<string, unknown> | void): Call['result'] {
  try {
    return { ok: true, ...run() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    workspace.noteRefusal(method, error);
    return {
      ok: false,
      error: error.code,
      ...(error.details.length > 0 && { errors: error.details }),
      ...(error.code === 'missing_scope' && { needed: METHODS.get(method)?.scope, provided: workspace.scopes.join() }),
    };
  }
}

function parseArguments(request: IncomingMessage, body: string): Arguments | undefined {
  try {
    const isJson = request.headers['content-type']?.includes('json');
    const args = (isJson ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body))) as Arguments;
    for (const name of NESTED_ARGUMENTS) {
      if (typeof args[name] === 'string') args[name] = JSON.parse(args[name]);
    }
    return args;
  } catch {
    return undefined;
  }
}
