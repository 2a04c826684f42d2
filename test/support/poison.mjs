// Loaded into a bot with `--import`. A workload or a command that holds the word "poison" then kills the process in the
// middle of synchronous work, as running out of memory would.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const TRAPS = {
  '/diagnosis/diagnose.js': [/export function diagnose\(.*\{/, 'arguments[1].subject.name'],
  '/requests/command.js': [/export async function runCommand\(.*\{/, "request.text.replace('poison-pod', '')"],
};

if (isMainThread) register(import.meta.url);

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  const [, [start, text] = []] = Object.entries(TRAPS).find(([file]) => url.endsWith(file)) ?? [];
  if (!start) return loaded;
  const trap = `$& if (${text}.includes('poison')) process.kill(process.pid, 'SIGKILL');`;
  return { ...loaded, source: String(loaded.source).replace(start, trap) };
}
