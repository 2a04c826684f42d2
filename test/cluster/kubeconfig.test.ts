import { delimiter } from 'node:path';
import { expect, test } from '@jest/globals';
import { loadKubeConfig } from '../../src/cluster/api/kubeconfig.js';
import { tempFile } from '../support/temp-files.js';

const withContextFor = (cluster: string) =>
  tempFile(`${cluster}.json`, {
    'current-context': 'lab',
    contexts: [{ name: 'lab', context: { cluster, user: 'me' } }],
    clusters: [{ name: 'home', cluster: { server: 'https://127.0.0.1:1' } }],
    users: [{ name: 'me', user: {} }],
  });

test('an empty file among several is passed over', () => {
  const kubeconfig = [tempFile('empty', ''), withContextFor('home')].join(delimiter);
  expect(loadKubeConfig({ kubeconfig }).getCurrentCluster()?.name).toBe('home');
});

test.each([
  [{ kubeconfig: tempFile('empty', '') }, 'Its contexts: none'],
  [{ kubeconfig: withContextFor('home'), context: 'prod' }, 'no usable context "prod". Its contexts: lab'],
  [{ kubeconfig: withContextFor('away') }, 'lacks the cluster "away" of its context "lab"'],
])('%#: what a kubeconfig lacks is named', (target, message) => {
  expect(() => loadKubeConfig(target)).toThrow(message);
});

test.each([
  ['*hunter2', 'unidentified alias'],
  ['!hunter2 x', 'unknown tag'],
])('the token %s is not quoted in an error', (token, words) => {
  const kubeconfig = tempFile('broken', `users:\n- user: {token: ${token} }\n`);
  expect(() => loadKubeConfig({ kubeconfig })).toThrow(new RegExp(`cannot be read: line 2: ${words}$`));
});
