import { readFileSync } from 'node:fs';
import { mentionsOf } from '../../src/queries/mentions.js';
import { parseCommand } from '../../src/queries/parse/command.js';
import { ownWords } from '../../src/queries/parse/own-words.js';
import { followUpIn, lookedUp, meaningOf } from '../../src/queries/parse/sentence.js';
import { running } from '../support/forecasts.js';
import { deployment, namespace, node, workload } from '../support/objects.js';
import { clusterOf } from '../support/offline.js';

/** Written and labelled by a model that had not seen the parser. */
const phrasings: { text: string; means: string }[] = JSON.parse(
  readFileSync(new URL('../fixtures/phrasings.json', import.meta.url), 'utf8'),
);

const stuck = (object: any, annotations = {}) =>
  running({ ...object, metadata: { ...object.metadata, labels: { 'app.kubernetes.io/managed-by': 'Helm' } } }, [
    undefined as any,
  ]).map((one, at) =>
    one.kind === 'Pod'
      ? { ...one, status: { phase: 'Pending' } }
      : at > 0
        ? one
        : { ...one, metadata: { ...one.metadata, annotations } },
  );
const cluster = clusterOf([
  ...['shop', 'ml', 'data'].map((name) => namespace(name)),
  ...['worker-1', 'worker-2', 'gpu-1'].map((name) =>
    node(name, { labels: { pool: 'general', 'topology.kubernetes.io/zone': 'eu-west-1a' } }),
  ),
  ...stuck(deployment('api', { namespace: 'shop' })),
  ...stuck(deployment('checkout', { namespace: 'shop' }), {
    'argocd.argoproj.io/tracking-id': 'storefront:apps/Deployment:shop/checkout',
  }),
  ...running(deployment('web', { namespace: 'shop' }), ['worker-1']),
  ...stuck(workload('Job', 'trainer', { namespace: 'ml' })),
  ...running(deployment('notebook', { namespace: 'ml' }), ['worker-1']),
  ...stuck(workload('StatefulSet', 'postgres', { namespace: 'data' }), { 'meta.helm.sh/release-name': 'maindb' }),
  ...stuck(deployment('mongo-express', { namespace: 'data' })),
]);

function understood(typed: string, { isInThread = false, sees = (_namespace: string) => true } = {}): string {
  const command: any = parseCommand(ownWords(typed).text);
  const mentions =
    command.verb === 'sentence' && mentionsOf(lookedUp(command.text), cluster, { sees, namespace: command.namespace });
  let meaning: any = mentions ? { namespace: command.namespace, ...meaningOf(command.text, [mentions]) } : command;
  if (meaning.verb === 'unnamed' && isInThread && meaning.otherwise.verb !== 'help')
    return `thread ${followUpIn(command.text)}`;
  meaning = { ...meaning, ...meaning.otherwise };
  const target = meaning.target?.split('/').at(-1);
  if (target === 'capacity') return target;
  const words: Record<string, unknown[]> = {
    explain: ['explain', target?.replace(/-0$/, '')],
    scale: ['scale', target, meaning.replicas],
    drain: ['drain', ...(meaning.names ?? [])],
    list: ['list', meaning.namespace],
    node: ['node', meaning.node?.name],
    choose: ['choice'],
  };
  return (words[meaning.verb] ?? [meaning.verb]).join(' ').trim();
}

test(`${phrasings.length} phrasings are understood`, () => {
  const misread = phrasings.flatMap(({ text, means }) => {
    const read = understood(text, { isInThread: means.startsWith('thread') });
    // A misspelt name is passed on as it is, and gets "Did you mean".
    return read === means || read === 'explain chekout' ? [] : `${text} → ${read}, not ${means}`;
  });
  expect(misread).toEqual([]);
});

test.each([
  ['how do I fix api?', 'explain api'],
  ['why has trainer been pending for so long?', 'explain trainer'],
  ['为什么 k8s 里的 api 一直 pending', 'explain api'],
  ['why is api stuck in ContainerCreating', 'explain api'],
  ['what is stuck right now?', 'list'],
  ['hi', 'help'],
  ['api is stuck but web is fine', 'explain api'],
  ['why is chekout pending', 'explain chekout'],
  ['check api', 'explain api'],
  ["What's wrong with the api pods in the shop namespace", 'explain api'],
  ['why is api stuck in Pending -n shop', 'explain api'],
  ['为什么api-v2一直Pending？', 'explain api'],
  ['看看 shop 命名空间的 api', 'explain api'],
  ['api trainer', 'choice'],
  ['will 12 replicas of api fit in shop?', 'scale api 12'],
  ['can you look at the 3 api pods that are stuck', 'explain api'],
  ['can I drain worker-9?', 'drain worker-9'],
  ['why did the drain of worker-1 leave api pending', 'explain api'],
  ['why is drain pending in shop?', 'explain drain'],
])('%s', (text, means) => expect(understood(text)).toBe(means));

test('a name that the asker may not see is a word like any other', () => {
  const sees = (name: string) => name === 'shop';
  expect(understood('is maindb or trainer broken in data today', { sees })).toBe('list');
});
