import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createGunzip } from 'node:zlib';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import { PAGE_SIZE } from '../src/cluster/api/client.js';
import { loadKubeConfig } from '../src/cluster/api/kubeconfig.js';

const TRIES = 5;

export interface Page {
  megabytes: number;
  ms: number;
}

async function fetchPage(plane: ControlPlane, gzip: boolean): Promise<Page> {
  const options = { headers: gzip ? { 'Accept-Encoding': 'gzip' } : {} };
  await loadKubeConfig({ kubeconfig: plane.kubeconfig }).applyToHTTPSOptions(options);
  const startedAt = performance.now();
  const request = get(`${plane.url}/api/v1/pods?limit=${PAGE_SIZE}`, options);
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  let bytes = 0;
  response.on('data', (chunk: Buffer) => (bytes += chunk.length));
  await once((gzip ? response.pipe(createGunzip()) : response).resume(), 'end');
  return { megabytes: bytes / 1e6, ms: Math.round(performance.now() - startedAt) };
}

/** The bytes on the wire for one page of pods, and the median time to fetch and unpack it. */
export async function measurePage(plane: ControlPlane, { gzip }: { gzip: boolean }): Promise<Page> {
  const pages = [];
  for (let at = 0; at < TRIES; at++) pages.push(await fetchPage(plane, gzip));
  return pages.toSorted((a, b) => a.ms - b.ms)[Math.floor(TRIES / 2)]!;
}
