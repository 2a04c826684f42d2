import type { KubernetesObject, V1Pod } from '@kubernetes/client-node';
import { clusterFromObjects, newestTimestamp, parseObjects } from '../../cluster/dump.js';
import { blaming } from '../../common/errors.js';
import { MIB, readText } from '../../common/read-text.js';
import type { Translator } from '../../i18n/translator.js';
import { isWaiting, LARGEST_PASTE, readPaste, type PastedPod } from '../../paste/read-paste.js';
import type { Source } from './source.js';

const LARGEST_DUMP = 500 * MIB;

/** A dump that has been through a chat or a terminal's scrollback is a dump still. */
const withoutWrapping = (text: string): string =>
  text
    .replace(/^(?:\s*\n)?(?:```\w*\r?\n)?(?:[^\n:]{0,200}(?::[^\s]{0,200} )?kubectl [^\n]*\n)?/, (lines) =>
      lines.replace(/[^\n]/g, ''),
    )
    .replace(/\n```\s*$/, '\n')
    .replaceAll('\u00a0', ' ');

const looksLikeDump = (text: string): boolean =>
  /^(?:#.*\n|\s)*(?:---|%YAML|[{[]\s*["{]|(?:- )?["']?(?:apiVersion|kind|items|metadata|spec|status)["']?\s*:)/.test(
    withoutWrapping(text.slice(0, 10_000)),
  );

const holdsClusterObjects = (text: string): boolean => /\bkind"?:\s*"?(Node|Namespace)\b/.test(text);

const limitFor = (beginning: string): { bytes: number; of: string } =>
  looksLikeDump(beginning) ? { bytes: LARGEST_DUMP, of: 'a dump' } : { bytes: LARGEST_PASTE, of: 'pasted text' };

/** YAML that is cut off can still parse. kubectl prints a pod's phase after its conditions and container states. */
const isCutOffPod = ({ kind, status }: KubernetesObject & Pick<V1Pod, 'status'>): boolean =>
  kind === 'Pod' && Boolean(status?.conditions) && !status?.phase;

interface File {
  path: string;
  text: string;
}

function objectsIn({ path, text }: File): KubernetesObject[] {
  try {
    return parseObjects(withoutWrapping(text));
  } catch (error) {
    return blaming(path)(error);
  }
}

/** Dumps give a cluster to run the filters on. Anything else, a pod's mangled YAML included, is read as a paste. */
export async function readFiles(
  paths: readonly string[],
  translator: Translator,
): Promise<Source | { pasted: PastedPod[] }> {
  const files: File[] = [];
  for (const path of paths) files.push({ path, text: await readText(path, limitFor).catch(blaming(path)) });
  const asPaste = (): PastedPod[] => readPaste(files.map(({ text }) => text).join('\n'));
  const dumps = files.filter(({ text }) => looksLikeDump(text));
  const isWholeCluster = dumps.some(({ text }) => text.length > LARGEST_PASTE || holdsClusterObjects(text));
  const paste = files.find((file) => !dumps.includes(file) && file.text.trim());
  if (paste && isWholeCluster) throw new Error(translator.plain('cli.dump-and-paste', { file: paste.path }));
  if (paste || dumps.length === 0) return { pasted: asPaste() };

  const waitingInPaste = (): PastedPod[] => (isWholeCluster ? [] : asPaste().filter(isWaiting));
  try {
    const objects = dumps.flatMap(objectsIn);
    const cluster = clusterFromObjects(objects);
    const pasted = cluster.pods.size === 0 || objects.some(isCutOffPod) ? waitingInPaste() : [];
    return pasted.length > 0 ? { pasted } : { cluster, from: objects, takenAt: newestTimestamp(objects) };
  } catch (error) {
    const pasted = waitingInPaste();
    if (pasted.length === 0) throw error;
    return { pasted };
  }
}
