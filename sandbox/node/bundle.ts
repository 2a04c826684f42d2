import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findOnPath, projectRoot } from '../paths.js';
import { createTempFolder, type TempFolder } from '../processes.js';
import { copyInto, isSystemLibrary, librariesOf } from './libraries.js';

/** Where the bundle is, seen from inside the namespaces. */
export const BUNDLE = '/mnt';

export const bundled = (program: string): string => join(BUNDLE, 'bin', program);

export interface LockedPackage {
  name: string;
  version: string;
  integrity: string;
}

export function lockedPackages(): LockedPackage[] {
  const lock = JSON.parse(readFileSync(join(projectRoot, 'package-lock.json'), 'utf8')) as {
    packages: Record<string, Partial<LockedPackage>>;
  };
  return Object.entries(lock.packages).flatMap(([path, { name, version, integrity }]) =>
    version && integrity ? { name: name ?? path.split('node_modules/').at(-1)!, version, integrity } : [],
  );
}

export const digestOf = ({ integrity }: LockedPackage): string =>
  Buffer.from(integrity.replace('sha512-', ''), 'base64').toString('hex');

/**
 * A copy of all that the confined tests read, given to `owner`. The originals may be under a home folder, which that
 * user cannot enter.
 */
export function createBundle(programs: Record<string, string>, owner: number): TempFolder {
  const folder = createTempFolder('node');
  const at = (...path: string[]): string => join(folder.path, ...path);

  for (const [name, path] of Object.entries(programs)) {
    copyInto(path, at('bin', name));
    // Conda's programs look for theirs in ../lib.
    for (const library of librariesOf(path))
      if (!isSystemLibrary(library)) copyInto(library, at('lib', basename(library)));
  }

  mkdirSync(at('checkout'));
  const entries = readdirSync(projectRoot).filter((entry) => !['.git', '.env'].includes(entry));
  execFileSync('cp', ['-RH', '--', ...entries, at('checkout')], { cwd: projectRoot });

  // The Dockerfile runs `npm ci`, with the packages that the checkout's own `npm ci` left in npm's cache.
  execFileSync('cp', ['-RL', join(realpathSync(findOnPath('npm')!), '../..'), at('npm')]);
  const cache = execFileSync('npm', ['config', 'get', 'cache'], { encoding: 'utf8' }).trim();
  for (const digest of lockedPackages().map(digestOf)) {
    const tarball = join(cache, '_cacache/content-v2/sha512', digest.slice(0, 2), digest.slice(2, 4), digest.slice(4));
    if (existsSync(tarball)) copyInto(tarball, at('tarballs', digest));
  }

  execFileSync('chown', ['-Rh', `${owner}:${owner}`, folder.path]);
  return folder;
}
