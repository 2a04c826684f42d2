import { expect, test } from '@jest/globals';
import { capacityJson } from '../../src/cli/json.js';
import { Terminal } from '../../src/cli/terminal.js';
import { finish } from '../../src/common/work.js';
import { Translator } from '../../src/i18n/translator.js';
import { answer } from '../../src/queries/question.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { forecastFor, running } from '../support/forecasts.js';
import { deployment, namespace, node } from '../support/objects.js';
import { clusterOf, NOW } from '../support/offline.js';

const OS = 'kubernetes.io/os';
const NODES = [node('linux', { labels: { [OS]: 'linux' } }), node('win', { labels: { [OS]: 'windows' } })];
const web = (options = {}) => deployment('web', { replicas: 1, requests: { cpu: '1' }, ...options });
const asking = (os: string) => web({ nodeSelector: { [OS]: os } });

function asked(objects: object[], question: any, language = 'en') {
  const result: any = finish(answer(question, { cluster: clusterOf(objects), policy: fixPolicy(), now: NOW }, {}));
  const json: any = capacityJson(result, new Translator({ language } as any));
  return { ...result, json, text: new Terminal(false).answer(finish<any[]>(result.answersFor({ language }))[0]) };
}

test('a pod of some size is not given the room of a Windows node, unless that node is asked about', () => {
  const objects = [...NODES, ...running(web(), ['linux'])];
  const question = { verb: 'fit', requests: { cpu: '4' } };
  expect(asked(objects, question)).toMatchObject({
    fit: { outcome: 'stuck' },
    text: expect.stringContaining('win runs Windows'),
    json: { notes: [expect.stringContaining('win runs Windows')] },
  });
  expect(asked(objects, question, 'zh-CN').text).toContain('win 是 Windows 节点');
  expect(asked(objects, { ...question, names: ['win'] }).fit.outcome).toBe('fits');
});

test.each([
  ['names no system', web(), 'linux', 3, true],
  ['asks for Linux', asking('linux'), 'linux', 3, false],
  ['asks for Windows', asking('windows'), 'win', 3, false],
])('further replicas of a workload that %s are counted where they can run', (_name, workload, on, more, isTold) => {
  const { headroom, text, json } = asked([...NODES, ...running(workload, [on])], { verb: 'headroom', target: 'web' });
  expect([headroom.more, text.includes('runs Windows')]).toEqual([more, isTold]);
  expect(json.notes).toEqual(isTold ? [expect.stringContaining('win runs Windows')] : []);
});

test('a drain or a deploy that may send a Linux pod to Windows is unsure', () => {
  const objects = [namespace('default'), ...NODES];
  const unsure = {
    outcome: 'unsure',
    text: expect.stringContaining('to Windows on win'),
    chinese: expect.stringContaining('Windows 节点 win'),
  };
  expect(forecastFor([...objects, ...running(web(), ['linux'])], { drain: ['linux'] })).toMatchObject(unsure);
  expect(forecastFor(objects, { manifest: [web()] })).toMatchObject(unsure);
  for (const os of ['linux', 'windows']) expect(forecastFor(objects, { manifest: [asking(os)] }).outcome).toBe('fits');
});

test('a Windows node does not make up for the loss of a Linux one', () => {
  const { capacity } = asked([...NODES, ...running(web(), ['linux'])], { verb: 'capacity', names: ['linux'] });
  expect(capacity.groups).toMatchObject([{ loss: { outcome: 'stuck', stuck: [{ name: 'web' }] } }]);
});

test('Windows nodes are a group of their own, which is labelled', () => {
  const objects = [...NODES, ...running(web(), ['linux'])];
  const { text, json } = asked(objects, { verb: 'capacity' });
  expect(text.match(/^.* · \d+ nodes?$/gm)).toEqual([
    'nodes with no pool label · 1 node',
    'nodes with no pool label (Windows) · 1 node',
  ]);
  expect(json.groups).toMatchObject([{ isWindows: false }, { isWindows: true }]);
  expect(asked(objects, { verb: 'capacity' }, 'zh-CN').text).toContain('（Windows） · 1 个节点');
});
