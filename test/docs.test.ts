import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectRoot } from '../sandbox/paths.js';

const read = (path: string) => readFileSync(join(projectRoot, path), 'utf8');
const pages = [
  'README.md',
  'README.zh-CN.md',
  ...readdirSync(join(projectRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const anchorsIn = (page: string) =>
  Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('every link of %s leads somewhere', (page) => {
  const broken = Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(projectRoot, target)) || (anchor && !anchorsIn(target).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.each(['deploy/monitoring/dashboard.json', 'deploy/monitoring/rules.yaml', 'docs/operations.md'])(
  '%s names only metrics that exist',
  (path) => {
    const named = new Set(
      read(path)
        .replaceAll('_bucket', '')
        .match(/unpend_\w+/g),
    );
    expect(named.size).toBeGreaterThan(3);
    expect([...named].filter((name) => !read('src/bot/metrics.ts').includes(`'${name}'`))).toEqual([]);
  },
);
