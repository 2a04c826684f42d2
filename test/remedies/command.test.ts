import { expect, test } from '@jest/globals';
import { andThen, pipe, placeholdersIn, printCommand, script } from '../../src/remedies/command.js';
import { kubectl } from '../../src/remedies/kubectl.js';

const get = (name: string) => kubectl({}, 'get', name);
const apply = kubectl({}, 'apply', '-f', '-');

test.each([
  ['a pipe, a chain and lines', script([andThen(pipe(get('x'), apply), get('y')), get('z')])!, 4],
  ['a quoted word', andThen(kubectl({}, 'patch', 'x', '-p', `{"a":"b | kubectl c'd && kubectl e"}`), get('y')), 2],
  ['a here-document', { ...apply, input: 'name: a | kubectl b' }, 1],
  ['a command after a here-document', script([{ ...apply, input: 'name: a' }, get('y')])!, 2],
])('with %s, every command gets the context and no quoted text does', (_name, command, count) => {
  expect(printCommand(command, "it's").split(`kubectl --context 'it'\\''s' `)).toHaveLength(count + 1);
});

test('Helm has its own flag for a context, and other programs take none', () => {
  const cloud = { program: 'az', args: ['--cluster-name', { placeholder: 'YOUR_CLUSTER' }, '--name', 'YOUR_POOL'] };
  expect(printCommand(script([{ program: 'helm', args: ['rollback', 'app'] }, cloud])!, 'edge')).toBe(
    'helm --kube-context edge rollback app\naz --cluster-name YOUR_CLUSTER --name YOUR_POOL',
  );
  expect(placeholdersIn(cloud)).toEqual(['YOUR_CLUSTER']);
});

test('the shell expands a variable, and never text that only looks like one', () => {
  const command = { ...kubectl({}, '$HOME', { flag: '--user', variable: 'USER' }), outputFile: './a b.yaml' };
  expect(printCommand(command, undefined)).toBe(`kubectl '$HOME' --user="$USER" > './a b.yaml'`);
});
