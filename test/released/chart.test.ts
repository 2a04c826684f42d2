import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { load, loadAll } from 'js-yaml';
import { pathIn, releases } from '../../sandbox/release/recording.js';
import { describeWithServers } from '../support/servers.js';

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

const cases = releases().flatMap((release) =>
  readdirSync(pathIn(release, 'given/chart')).map((file) => [release, file]),
);

// Of the servers, only Helm is run.
describeWithServers("today's chart", (servers) => {
  const render = (...args: string[]) =>
    execFileSync(servers.helm, ['template', 'unpend', 'deploy/chart', ...args], {
      env: { HOME: '/nonexistent' },
      encoding: 'utf8',
      stdio: 'pipe',
    });

  test('renders its defaults the same twice, and with no password in them', () => {
    const defaults = '--set=slack.existingSecret=slack';
    expect(render(defaults)).toBe(render(defaults, '--is-upgrade'));
    const secrets = (loadAll(render(defaults)) as any[]).filter((object) => object?.kind === 'Secret');
    expect(secrets.map(({ data, stringData }) => data ?? stringData)).toEqual([undefined]);
  });

  test.each(cases)('renders the values of %s in %s the same twice, with all of their text', (release, file) => {
    const path = pathIn(release, 'given/chart', file);
    const rendered = render('--values', path);
    expect(render('--values', path)).toBe(rendered);
    const texts = stringsIn(load(readFileSync(path, 'utf8')));
    expect(texts.filter((text) => rendered.includes(text))).toEqual(texts);
  });
});
