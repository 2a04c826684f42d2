import { LRUCache } from 'lru-cache';
import { MIB } from '../../common/read-text.js';
import { unpack } from '../archive.js';
import { Refusal } from '../refusal.js';
import type { Files } from '../tree.js';
import { addressOf, ChartHosts, type ChartHost } from './chart-hosts.js';
import { fromHelmRepository, fromRegistry } from './chart-packages.js';
import { withPackagesUnpacked } from './gather-chart.js';
import { Allowance, INPUT_LIMITS, sizesOf } from './limits.js';
import type { ChartReference, ChartStore } from './renderer.js';

const CACHE = { max: 100, maxSize: 64 * MIB, ttl: 5 * 60_000 };

export function chartStore(listed: readonly ChartHost[]): ChartStore {
  const hosts = new ChartHosts(listed);

  async function download({ url: given, name, version }: ChartReference): Promise<Files> {
    if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(name)) throw new Refusal('unreadable-input', name);
    const { url: base, isRegistry } = addressOf(given);
    const url = new URL(`${base.origin}${base.pathname.replace(/\/?$/, '/')}${isRegistry ? name : ''}`);
    const host = hosts.hostOf(url);
    if (!host) throw new Refusal('chart-host-not-listed', `${base.host}${base.pathname.replace(/\/$/, '')}`);
    const from = isRegistry ? fromRegistry : fromHelmRepository;
    const packed = await from({ url, host, name, version: version || '*' }, hosts);
    const files = await unpack(packed, name, INPUT_LIMITS);
    if (!files.has('Chart.yaml')) throw new Refusal('unreadable-input', `${name} ${version}`);
    const allowance = new Allowance(name);
    allowance.spend(sizesOf(files));
    return withPackagesUnpacked(files, allowance);
  }

  const cache = new LRUCache<string, Files, ChartReference>({
    ...CACHE,
    sizeCalculation: (files) => sizesOf(files).reduce((sum, size) => sum + size, 1),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => download(context),
  });
  return {
    fetch: (chart) => cache.forceFetch(JSON.stringify([chart.url, chart.name, chart.version]), { context: chart }),
  };
}
