import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { findOnPath, isExecutable } from './paths.js';
import { createTempFolder, startProcess } from './processes.js';

const DEFAULT_KUBERNETES_VERSION = '1.34.3';
const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const KUBERNETES_PROGRAMS = ['kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubectl'] as const;
const CORE_PROGRAMS = ['etcd', ...KUBERNETES_PROGRAMS, 'redis-server', 'helm'] as const;
/** Each is one file from a package of its own name, and is fetched only for a caller that will run it. */
const EXTRA_PROGRAMS = ['kustomize', 'gitea', 'flux'] as const;
const PROGRAMS = [...CORE_PROGRAMS, ...EXTRA_PROGRAMS] as const;

export type Program = (typeof PROGRAMS)[number];
export type Servers = Record<Program, string>;

export interface ServerOptions {
  /** Takes every program from the cache for this version, whatever PATH holds. */
  kubernetesVersion?: string;
  /** The programs that the caller will run; all of them by default. The others' paths may not exist. */
  programs?: readonly string[];
}

/** Its message is the remedy, fit to print as it is. */
export class MissingServers extends Error {
  override name = 'MissingServers';
}

/** Finds the sandbox's programs on PATH, else in the user's cache, which it fills from conda-forge the first time. */
export async function findServers(options: ServerOptions = {}): Promise<Servers> {
  const { kubernetesVersion, programs = PROGRAMS } = options;
  const version = kubernetesVersion ?? DEFAULT_KUBERNETES_VERSION;
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'unpend', `servers-${version}`);

  // Kubernetes' programs must agree on a version, so a stray kubectl on PATH is not paired with cached servers.
  const kubernetes: readonly string[] = KUBERNETES_PROGRAMS.filter((program) => programs.includes(program));
  const kubernetesIsOnPath = kubernetes.every(findOnPath);
  const locate = (program: string): string => {
    const mayUsePath = !kubernetesVersion && (kubernetesIsOnPath || !kubernetes.includes(program));
    return (mayUsePath && findOnPath(program)) || join(cache, 'bin', program);
  };

  const missing = programs.filter((program) => !isExecutable(locate(program)));
  if (missing.length > 0) await install(version, cache, missing);
  return Object.fromEntries(PROGRAMS.map((program) => [program, locate(program)])) as Servers;
}

async function install(version: string, cache: string, missing: string[]): Promise<void> {
  const needs = `The sandbox needs ${missing.join(', ')}.`;
  const installer = INSTALLERS.map(findOnPath).find(Boolean);
  if (!installer) {
    throw new MissingServers(
      `${needs} Install micromamba, mamba or conda and run this again: they are then fetched once from conda-forge. ` +
        'Or put them on PATH yourself.',
    );
  }

  /** Whatever `keep` takes appears by one rename, so an interrupted or concurrent install never leaves half of it. */
  const fetchPackages = async (what: string, packages: string[], keep: (prefix: string) => void): Promise<void> => {
    process.stderr.write(`Installing ${what} from conda-forge into ${cache}\n`);
    mkdirSync(dirname(cache), { recursive: true });
    const staging = createTempFolder('installing', dirname(cache));
    try {
      const prefix = join(staging.path, 'servers');
      const flags = ['--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
      if ((await startProcess(installer, ['create', ...flags, ...packages], { env: process.env }).exited) !== 0) {
        throw new MissingServers(
          `${needs} ${basename(installer)} could not install them, for the reason above. Try again, or put them on PATH.`,
        );
      }
      keep(prefix);
    } finally {
      await staging.remove();
    }
  };

  const bin = join(cache, 'bin');
  if (CORE_PROGRAMS.some((program) => missing.includes(program))) {
    const kubernetes = [`kubernetes-server=${version}`, `kubernetes-client=${version}`];
    const packages = [...kubernetes, 'etcd', 'redis-server', 'kubernetes-helm'];
    await fetchPackages(`Kubernetes ${version}, etcd, Redis and Helm`, packages, (prefix) => {
      const anotherInstallWon = CORE_PROGRAMS.every((program) => isExecutable(join(bin, program)));
      if (anotherInstallWon) return;
      for (const kept of EXTRA_PROGRAMS.filter((program) => isExecutable(join(bin, program)))) {
        renameSync(join(bin, kept), join(prefix, 'bin', kept));
      }
      rmSync(cache, { recursive: true, force: true });
      renameSync(prefix, cache);
    });
  }

  const extras = EXTRA_PROGRAMS.filter((program) => missing.includes(program));
  if (extras.length === 0) return;
  await fetchPackages(extras.join(' and '), extras, (prefix) => {
    mkdirSync(bin, { recursive: true });
    for (const program of extras) renameSync(join(prefix, 'bin', program), join(bin, program));
  });
}
