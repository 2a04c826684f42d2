import { expect, test } from '@jest/globals';
import { parseCommand } from '../../src/queries/parse/command.js';

test.each([
  'api -n shop',
  '-n shop api',
  'api --namespace=shop',
  'api --namespace shop',
  'api -nshop',
  '`api` -n `shop`',
  'API -N Shop',
  'api\u3000-n\u3000shop',
  'api —namespace shop',
  'api –n shop',
  'ａｐｉ －ｎ ｓｈｏｐ',
  '<@U0UNPEND001> *api* -n shop?',
])('%j asks about api in shop', (text) => {
  expect(parseCommand(text)).toEqual({ verb: 'explain', target: 'api', namespace: 'shop' });
});

test.each([
  ['deploy/api', { target: 'deploy/api' }],
  ['kubectl describe pod api-1', { target: 'pod/api-1' }],
  ['shop   api-1   0/1   Pending   0   5m', { target: 'shop/api-1' }],
  ['<http://api.v2|api.v2>', { target: 'api.v2' }],
  ['api --cluster prod', { target: 'api', cluster: 'prod' }],
  ['—cluster=Prod-EU api', { target: 'api', cluster: 'prod-eu' }],
  ['--context arn:aws:eks:eu-west-1:1:cluster/prod', { verb: 'list', cluster: 'arn:aws:eks:eu-west-1:1:cluster/prod' }],
  ['history --cluster prod-*', { verb: 'history', cluster: 'prod-*' }],
  ['api --cluster', { mistake: 'missing-value' }],
  ['帮助', { verb: 'help' }],
  ['  ', { verb: 'list' }],
  ['lang 中文', { verb: 'lang', choice: 'zh-CN' }],
  ['帮助', { language: 'zh-CN' }],
  ['帮助 --lang en', { language: 'en' }],
  ['pending', { target: 'pending' }],
  ['rollout web', { target: 'rollout/web' }],
  ['api --no-headers', { mistake: 'unknown-flag' }],
  ['api —no-headers', { mistake: 'unknown-flag' }],
  ['--name=api', { mistake: 'unknown-flag' }],
  ['api --langauge zh', { mistake: 'unknown-flag' }],
  ['api -n', { mistake: 'missing-value' }],
  ['api --lang fr', { mistake: 'unknown-language' }],
  ['x'.repeat(1001), { mistake: 'too-long' }],
])('%#', (text, expected) => {
  expect(parseCommand(text)).toMatchObject(expected);
});
