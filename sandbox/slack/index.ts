import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LocalSlack } from './local-slack.js';
import { answer } from './web-api.js';
import { Workspace, type Options } from './workspace.js';

export { APP, CHANNELS, directChannelOf, GROUPS, ORGANISATION, TEAM, USERS } from './directory.js';
export { controlsOf, textOf, type Control } from './reading.js';
export { DEFAULT_SCOPES, type Call, type Rejection } from './workspace.js';
export type { Fault } from './faults.js';
export type { Message } from './history.js';
export type { SavedSlack } from './local-slack.js';
export type { View } from './modals.js';
export type { Delivery } from './transport.js';
export type { LocalSlack };

/** Starts a stand-in for Slack that refuses what Slack would refuse. */
export async function startSlack(options: Options = {}, host: string = '127.0.0.1'): Promise<LocalSlack> {
  const server = createServer().listen(0, host);
  await once(server, 'listening');
  const workspace = new Workspace(`http://${host}:${(server.address() as AddressInfo).port}`, options);
  server.on('request', (request, response) => {
    answer(workspace, request, response).catch((error: unknown) => response.writeHead(500).end(String(error)));
  });
  return new LocalSlack(server, workspace, options.transport);
}
