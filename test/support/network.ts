import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { delimiter, dirname } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import type { Servers } from '../../sandbox/servers.js';
import { tempFile } from './temp-files.js';

function splice(client: Socket, port: number) {
  const onward = connect(port, '127.0.0.1');
  client.on('error', () => onward.destroy()).on('close', () => onward.destroy());
  onward.on('error', () => client.destroy());
  client.pipe(onward).pipe(client);
}

async function listening(server: Server) {
  const sockets = new Set<Socket>();
  await once(server.on('connection', (socket) => sockets.add(socket)).listen(0, '127.0.0.1'), 'listening');
  const stop = async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { port: (server.address() as AddressInfo).port, stop };
}

/** A company's proxy. Whatever host is asked for, it connects to that port on loopback. */
export async function startTunnelProxy() {
  const tunnels: { to: string; authorization?: string; sent: string }[] = [];
  const server = createHttpServer().on('connect', ({ url, headers }, client: Socket) => {
    const tunnel = { to: url!, authorization: headers['proxy-authorization'], sent: '' };
    tunnels.push(tunnel);
    client.on('data', (data) => (tunnel.sent += data.toString('latin1'))).write('HTTP/1.1 200 OK\r\n\r\n');
    splice(client, Number(url!.split(':').at(-1)));
  });
  return { tunnels, ...(await listening(server)) };
}

/** As a managed service's front does, it serves only those who name the server. */
export const startTlsFront = (tls: { cert: string; key: string }, port: number) =>
  listening(createTlsServer(tls, (client) => (client.servername ? splice(client, port) : client.destroy())));

/** One address for whichever server is the primary. Connections that are open stay where they are. */
export async function startForwarder(port: number) {
  const leadTo = (other: number) => void (port = other);
  return { leadTo, ...(await listening(createServer((client) => splice(client, port)))) };
}

export const localhostCertificate = (servers: Servers) => certificateFor(servers, 'DNS:localhost');

/** A certificate for a name such as `IP:127.0.0.1`, and the file by which a bot comes to trust it. */
export function certificateFor(servers: Servers, name: string) {
  const id = randomUUID();
  const [keyFile, file] = [tempFile(`${id}.key`, ''), tempFile(`${id}.crt`, '')];
  // Redis from conda-forge brings an openssl of its own.
  const PATH = [dirname(servers['redis-server']), process.env.PATH].join(delimiter);
  const request = `req -x509 -config /dev/null -newkey rsa:2048 -nodes -subj /CN=${id} -addext subjectAltName=${name}`;
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', file], { env: { PATH }, stdio: 'pipe' });
  return { cert: readFileSync(file, 'utf8'), key: readFileSync(keyFile, 'utf8'), file, keyFile };
}
