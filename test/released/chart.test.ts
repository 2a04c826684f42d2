import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { pathIn, releases } from '../../sandbox/release/recording.js';
import { describeWithServers } from '../support/servers.js';

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

const cases = releases().flatMap((release) =>
  readdirSync(pathIn(release, 'given/chart')).map((file) => [release, file]),
);

// Of the servers, only Helm is run.
describeWithServers("today's chart", (servers) => {
  test.each(cases)('renders the values of %s in %s, and leaves none of their text out', (release, file) => {
    const path = pathIn(release, 'given/chart', file);
    const rendered = execFileSync(servers.helm, ['template', 'unpend', 'deploy/chart', '--values', path], {
      env: { HOME: '/nonexistent' },
      encoding: 'utf8',
      stdio: 'pipe',
    });
    const texts = stringsIn(load(readFileSync(path, 'utf8')));
    expect(texts.filter((text) => rendered.includes(text))).toEqual(texts);
  });
});
