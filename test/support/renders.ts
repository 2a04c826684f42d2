import { delimiter, dirname } from 'node:path';
import type { Servers } from '../../sandbox/servers.js';
import type { RenderJob } from '../../src/gitops/render/renderer.js';
import type { Tree } from '../../src/gitops/repository/tree.js';

export type Texts = Record<string, string | Buffer | object>;

export const toolsIn = ({ helm = '', kustomize = '' }: Partial<Servers>) => ({
  PATH: [helm, kustomize].map((path) => dirname(path)).join(delimiter),
});

export const filesOf = (texts: Texts) =>
  new Map(
    Object.entries(texts).map(([path, text]) => [
      path,
      Buffer.isBuffer(text) ? text : Buffer.from(typeof text === 'string' ? text : JSON.stringify(text)),
    ]),
  );

export function treeOf(texts: Texts, links: string[] = []): Tree {
  const files = filesOf(texts);
  return {
    commit: 'a1',
    sizes: new Map([...files].map(([path, { length }]) => [path, length])),
    links: new Set(links),
    read: async (paths) => new Map(paths.map((path) => [path, files.get(path)!])),
  };
}

export const configMap = (name: string, data = '{}') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata: ${data}\n`;

/** A chart whose one ConfigMap is called `NAME-VERSION`. */
export const chart = (name: string, version = '1.0.0', more: object = {}) => ({
  'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name, version, ...more }),
  'templates/map.yaml': configMap('{{ .Chart.Name }}-{{ .Chart.Version }}'),
});

export const helmJob = (texts: Texts, options: object = {}): RenderJob => ({
  tool: 'helm',
  files: filesOf({ ...chart('app'), ...texts }),
  values: [],
  parameters: [],
  release: 'shop',
  namespace: 'default',
  apiVersions: [],
  ...options,
});

/** `REASON DETAIL`, or `passed`. */
export const outcome = (work: Promise<unknown>) =>
  work.then(
    () => 'passed',
    (error: Error) => error.message,
  );
