import type { KubernetesObject, V1Pod } from '@kubernetes/client-node';
import { clusterFromObjects, newestTimestamp, parseObjects } from '../../cluster/dump.js';
import { nameCluster } from '../../cluster/git-source.js';
import { ALL_KINDS, KINDS } from '../../cluster/kinds.js';
import type { Application } from '../../cluster/model/argo-cd.js';
import { blaming } from '../../common/errors.js';
import type { Translator } from '../../i18n/translator.js';
import { isWaiting, type PastedPod } from '../../paste/pasted-pod.js';
import { LARGEST_PASTE, readAnyPaste, readPaste } from '../../paste/read-paste.js';
import { filesAt, LARGEST_DUMP, type File } from './folders.js';
import type { Source } from './source.js';

const DUMP_BEGINS =
  /^(?:---\s*$|%YAML|[{[]\s*["{]|(?:- )?["']?(?:apiVersion|kind|items|metadata|spec|status)["']?\s*:)/m;
/** A fence, a prompt or a command. Nothing in kubectl's output begins like these at the left margin. */
const TYPED_LINE =
  /^(?:```|[$%>❯➜] |(?:\[[^\]\n]{1,99}\]|[\w.-]{1,40}@\S{1,200}|PS \S{1,200}) ?[$#%>]|[a-z][\w.-]{0,40} (?:\S+ ){0,6}get ).*/gm;

/** Whatever stands above a dump is talk, unless it is output about a pod. */
function dumpStart(text: string): number | undefined {
  const start = DUMP_BEGINS.exec(text.slice(0, 10_000))?.index;
  const isTalk =
    !start ||
    readPaste(text.slice(0, start)).length === 0 ||
    (holdsClusterObjects(text) && /\bkind"?:\s*"?Pod/.test(text));
  return isTalk ? start : undefined;
}

/** A dump that has been through a chat or a terminal's scrollback is a dump still. The line breaks stay, for errors' sake. */
function withoutWrapping(text: string): string {
  const start = dumpStart(text) ?? 0;
  return (text.slice(0, start).replace(/[^\n]/g, '') + text.slice(start))
    .replace(TYPED_LINE, '')
    .replaceAll('\u00a0', ' ');
}

function looksLikeDump(text: string): boolean {
  const beginning = text.slice(0, 10_000);
  const isJsonLog = /^\{.*"(?:level|severity|msg|log)":/m.test(beginning) && !/\bmetadata"?:/.test(beginning);
  return (
    !isJsonLog &&
    (dumpStart(text) !== undefined || /^(?:#.*\n|\s)*(?:[{[]\s*["{]|---|(?:apiVersion|kind):)/.test(beginning))
  );
}

const holdsClusterObjects = (text: string): boolean => /\bkind"?:\s*"?(Node|Namespace)(List)?\b/.test(text);

const limitFor = (beginning: string): { bytes: number; of: string } =>
  looksLikeDump(beginning) ? LARGEST_DUMP : { bytes: LARGEST_PASTE, of: 'pasted text' };

/** YAML that is cut off can still parse. kubectl prints a pod's phase after its conditions and container states. */
const isCutOffPod = ({ kind, status }: KubernetesObject & Pick<V1Pod, 'status'>): boolean =>
  kind === 'Pod' && Boolean(status?.conditions) && !status?.phase;

/** `kubectl cluster-info dump` puts each container's log between its lists. The line breaks stay, for errors' sake. */
const withoutLogs = (text: string): string =>
  text
    .split(/^(?===== START logs for )/m)
    .map((part, at) => {
      const end =
        at === 0
          ? 0
          : (/^==== END logs for .*$|==== END logs for [^\n]*====\r?$/m.exec(part) ?? { index: part.length, 0: '' });
      const length = end && end.index + end[0].length;
      return part.slice(0, length).replace(/[^\n]+/g, '') + part.slice(length);
    })
    .join('');

const isLogOrSecret = (path: string): boolean => /(^|\/)((image-pull-)?secrets?|logs)[./]|-errors\.json$/i.test(path);

/** A support bundle may hold bare arrays, and only a file's or its folder's name says of what. */
const kindByPath = (path: string): string | undefined =>
  ALL_KINDS.find((kind) => path.split(/[/.]/).slice(-3, -1).includes(KINDS[kind].plural));

function objectsIn({ path, text, isFound }: File): KubernetesObject[] {
  try {
    return parseObjects(withoutLogs(withoutWrapping(text)), isFound ? kindByPath(path) : undefined).filter(
      ({ kind }) => kind !== 'Secret',
    );
  } catch (error) {
    return blaming(path)(error);
  }
}

/**
 * A dump does not say what its cluster is called. Applications that are given apart from the pods are taken to come from
 * Argo CD's cluster and to deploy to this one. One that was dumped with the pods and names another cluster does not.
 */
function destinationsIn(objects: readonly KubernetesObject[]): string[] {
  if (objects.some(({ kind }) => kind === 'Pod' || kind === 'Node')) return [];
  return objects.flatMap((object) => {
    const destination = object.kind === 'Application' ? (object as Partial<Application>).spec?.destination : undefined;
    return destination ? String(destination.server || destination.name) : [];
  });
}

/** Dumps give a cluster to run the filters on. Anything else, a pod's mangled YAML included, is read as a paste. */
export async function readFiles(
  paths: readonly string[],
  translator: Translator,
): Promise<Source | { pasted: PastedPod[] }> {
  const given: File[][] = [];
  for (const path of paths)
    given.push(
      (await filesAt(path, limitFor, { isSkipped: isLogOrSecret }).catch(blaming(path))).filter(
        ({ isFound, text }) => !isFound || looksLikeDump(text),
      ),
    );
  const files = given.flat();
  const asPaste = (): PastedPod[] => readAnyPaste(files.map(({ text }) => text).join('\n'));
  const dumps = files.filter(({ text }) => looksLikeDump(text));
  const isWholeCluster = dumps.some(
    ({ text, isFound }) => isFound || text.length > LARGEST_PASTE || holdsClusterObjects(text),
  );
  const paste = files.find((file) => !dumps.includes(file) && file.text.trim());
  if (paste && isWholeCluster) throw new Error(translator.plain('cli.dump-and-paste', { file: paste.path }));
  if (paste || dumps.length === 0) return { pasted: asPaste() };

  const waitingInPaste = (): PastedPod[] => (isWholeCluster ? [] : asPaste().filter(isWaiting));
  try {
    const parts = given.map((some) => some.filter(({ text }) => looksLikeDump(text)).flatMap(objectsIn));
    const objects = parts.flat();
    const cluster = clusterFromObjects(objects);
    const destinations = parts.flatMap(destinationsIn);
    nameCluster(cluster, destinations);
    // Rows of events below a pod's YAML can parse as one more field.
    const hasRows = !isWholeCluster && files.some(({ text }) => /^Events:/m.test(text));
    const pasted = cluster.pods.size === 0 || hasRows || objects.some(isCutOffPod) ? waitingInPaste() : [];
    return pasted.length > 0 ? { pasted } : { cluster, from: objects, destinations, takenAt: newestTimestamp(objects) };
  } catch (error) {
    const pasted = waitingInPaste();
    if (pasted.length === 0) throw error;
    return { pasted };
  }
}
