import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import type { ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { eventually } from '../../sandbox/wait.js';
import { shellWord } from '../../src/remedies/command.js';
import { unpend } from './cli.js';
import { namespace, node, workload } from './objects.js';

export interface PrintedAdvice {
  kind: string;
  text: string;
  command?: string;
  yaml?: string;
}

/** A namespace and a pool of nodes, both called `name`, so that many cases can share one control plane at once. */
export class Corner {
  constructor(
    readonly cluster: ControlPlane,
    readonly name: string,
    private readonly folder: string,
  ) {}

  node = (suffix: string, { labels, ...more }: any = {}) =>
    node(`${this.name}-${suffix}`, { labels: { corner: this.name, ...labels }, ...more });

  /** Options for a pod or claim that belongs here. */
  here = ({ nodeSelector, ...more }: any = {}) => ({
    namespace: this.name,
    nodeSelector: { corner: this.name, ...nodeSelector },
    ...more,
  });

  app = (kind: string, options = {}) => workload(kind, 'app', this.here(options));

  create = (...objects: object[]) => this.cluster.create([namespace(this.name), ...objects]);

  kubectl = (...args: string[]) => this.cluster.kubectl('-n', this.name, ...args);

  edit = (kind: string, spec: object) =>
    this.kubectl('patch', kind, 'app', '--type=merge', '-p', JSON.stringify({ spec: { template: { spec } } }));

  /** Installs or upgrades a release that consists of these objects. */
  async release(...objects: object[]) {
    const chart = join(this.folder, this.name);
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
    writeFileSync(join(chart, 'templates/all.yaml'), objects.map((one) => JSON.stringify(one)).join('\n---\n'));
    await this.run(`helm -n ${this.name} upgrade --install shop ${shellWord(chart)}`);
  }

  /** In a folder of the test's own, since a command may save a file. */
  run = (command: string) => this.cluster.shell(`cd ${shellWord(this.folder)}\nPATH=.:$PATH\n${command}`);

  private pods = async () =>
    (await this.cluster.pods(this.name)).filter(({ metadata }) => metadata!.labels?.app === 'app');

  /** Waits until the pods of `app` are exactly so many running and so many turned down by the scheduler. */
  settles = (running: number, stuck = 0) =>
    eventually(
      async () => {
        const states: string[] = (await this.pods()).map(({ metadata, status }) =>
          metadata!.deletionTimestamp ? 'Terminating' : (status?.conditions?.[0]?.reason ?? status!.phase!),
        );
        expect(states.sort()).toEqual([...Array(running).fill('Running'), ...Array(stuck).fill('Unschedulable')]);
      },
      { intervalMs: 300, timeoutMs: 45_000 },
    );

  async explain(): Promise<{ headline: string; notes: string[]; advice: PrintedAdvice[] }> {
    const { kubeconfig } = this.cluster;
    const { stdout } = await unpend(['explain', 'app', '-n', this.name, '-o', 'json', '--kubeconfig', kubeconfig]);
    return JSON.parse(stdout).diagnoses[0];
  }

  /** Runs the command of the first advice that has these words. */
  async follow(words: RegExp) {
    const { advice } = await this.explain();
    expect(advice).toContainEqual(expect.objectContaining({ text: expect.stringMatching(words) }));
    await this.run(advice.find(({ text }) => words.test(text))!.command!);
  }
}
