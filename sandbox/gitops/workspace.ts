import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { GO_SETTINGS } from '../processes.js';
import { outputOf } from '../run.js';
import type { Servers } from '../servers.js';
import type { Json, Origins } from './manifest.js';

/** A temporary folder in which the real Helm and kustomize run. */
export class Workspace {
  private made = 0;

  constructor(
    private readonly folder: string,
    private readonly tools: Pick<Servers, 'helm' | 'kustomize'>,
    readonly origins: Origins,
  ) {}

  write(files: Record<string, string>): string {
    const root = join(this.folder, String(this.made++));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    return root;
  }

  async run(tool: 'helm' | 'kustomize', cwd: string, ...args: string[]): Promise<string> {
    return String(await outputOf(this.tools[tool], args, { cwd, env: { ...GO_SETTINGS, HOME: this.folder } }));
  }

  async checkOut(url: string, revision: string): Promise<{ root: string; commit: string }> {
    const { commit, files } = await this.origins.snapshotOf(url, revision);
    return { root: this.write(files), commit };
  }

  valuesFile(values: object | string = {}): string {
    return join(this.write({ values: typeof values === 'string' ? values : JSON.stringify(values) }), 'values');
  }

  helm(release: string, namespace: string, chart: string[], values: string[]): Promise<string> {
    const files = values.flatMap((file) => ['--values', file]);
    return this.run('helm', this.folder, 'template', release, ...chart, '--namespace', namespace, ...files);
  }

  async kustomize(folder: string, { patches = [], ...options }: Record<string, Json>): Promise<string> {
    const file = join(folder, 'kustomization.yaml');
    if (!existsSync(file)) await this.run('kustomize', folder, 'create', '--autodetect', '--recursive');
    const own = parse(readFileSync(file, 'utf8'));
    const given = JSON.parse(JSON.stringify(options));
    writeFileSync(file, stringify({ ...own, ...given, patches: [...(own.patches ?? []), ...patches] }));
    return this.run('kustomize', folder, 'build', '--load-restrictor=LoadRestrictionsNone');
  }

  async pull(chart: string[]): Promise<string> {
    const root = join(this.folder, String(this.made++));
    await this.run('helm', this.folder, 'pull', ...chart, '--untar', '--untardir', root);
    return join(
      root,
      readdirSync(root).find((one) => existsSync(join(root, one, 'Chart.yaml')))!,
    );
  }
}

/** Helm's arguments for a chart in a Helm repository or a registry. */
export function published(url: string, chart: string, version: string): string[] {
  const registry = ['oci:/', url.replace('oci://', ''), chart].filter(Boolean).join('/');
  return [...(url.startsWith('http') ? [chart, '--repo', url] : [registry, '--plain-http']), '--version', version];
}
