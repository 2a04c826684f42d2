import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';

/** The shared libraries that a program loads, and its loader. A static program has none. */
export function librariesOf(program: string): string[] {
  const { stdout } = spawnSync('ldd', [program], { encoding: 'utf8' });
  return stdout.match(/(?<=\s)\/.+(?= \(0x)/g) ?? [];
}

export const isSystemLibrary = (path: string): boolean => /^(\/usr)?\/lib(64)?\//.test(path);

export function copyInto(source: string, target: string): void {
  mkdirSync(dirname(target), { recursive: true });
  copyFileSync(source, target);
}
