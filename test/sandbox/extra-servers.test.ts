import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { createTempFolder } from '../../sandbox/processes.js';
import { findServers } from '../../sandbox/servers.js';

/** Notes the packages that it is asked for, and makes a program of each one's name. */
const INSTALLER = `#!/bin/sh
prefix=$4; shift 7; echo "$@" >> "$XDG_CACHE_HOME/asked"; /bin/mkdir -p "$prefix/bin"
for name; do /bin/cp "$0" "$prefix/bin/$name"; done
`;

test('an older cache gains only the programs that are asked for, and keeps its own', async () => {
  const folder = createTempFolder('cache');
  const bin = join(folder.path, 'unpend/servers-1.34.3/bin');
  mkdirSync(bin, { recursive: true });
  for (const path of [join(bin, 'helm'), join(folder.path, 'micromamba')])
    writeFileSync(path, INSTALLER, { mode: 0o755 });
  jest.replaceProperty(process, 'env', { PATH: folder.path, XDG_CACHE_HOME: folder.path });
  jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    await findServers({ programs: ['helm'] });
    await findServers({ programs: ['helm', 'kustomize'] });
    await findServers({ programs: ['helm', 'kustomize', 'gitea'] });
    expect(readFileSync(join(folder.path, 'asked'), 'utf8')).toBe('kustomize\ngitea\n');
    expect(readdirSync(bin)).toEqual(['gitea', 'helm', 'kustomize']);
  } finally {
    jest.restoreAllMocks();
    await folder.remove();
  }
});
