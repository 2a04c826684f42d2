import { mkdirSync, openSync, readdirSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { InHand, Marker } from '../bot/quarantine.js';

/** In a container, the process that died had this one's id. */
function hasDied(pid: number): boolean {
  try {
    return pid === process.pid || !process.kill(pid, 0);
  } catch {
    return true;
  }
}

function takeLeftovers(folder: string): InHand[] {
  return readdirSync(folder)
    .filter((pid) => hasDied(Number(pid)))
    .flatMap((pid) => {
      try {
        const json = readFileSync(join(folder, pid), 'utf8').split('\n')[0];
        // Of replicas that start together, only the one that removes the file counts it.
        rmSync(join(folder, pid));
        return json ? [JSON.parse(json) as InHand] : [];
      } catch {
        return [];
      }
    });
}

/**
 * A file for each process, which names the pod in hand. The kernel keeps a write however the process ends, and it takes
 * microseconds, where Redis would take a round trip for each pod and be written to at rest.
 */
export function openInHandFile(folder: string): Marker {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const leftovers = takeLeftovers(folder);
  const path = join(folder, String(process.pid));
  const file = openSync(path, 'w');
  process.on('exit', () => rmSync(path, { force: true }));
  return {
    leftovers,
    mark(inHand): void {
      try {
        // Only the first line counts, since emptying the file would take several times as long as writing to it.
        writeSync(file, `${inHand ? JSON.stringify(inHand) : ''}\n`, 0);
      } catch {
        // A full disk is no reason to stop diagnosing.
      }
    },
  };
}
