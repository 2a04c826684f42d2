import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { packaged } from '../../sandbox/charts/package.js';
import { createTempFolder } from '../../sandbox/processes.js';
import { readFiles } from '../../src/cli/explain/files.js';
import { filesAt } from '../../src/cli/explain/folders.js';
import { filesInTar } from '../../src/common/tar.js';
import { Translator } from '../../src/i18n/translator.js';
import { node } from '../support/objects.js';

const [folder, other] = [createTempFolder('folders'), createTempFolder('folders')];
afterAll(() => Promise.all([folder.remove(), other.remove()]));

function written(name: string, content: string | Buffer, where = other) {
  writeFileSync(join(where.path, name), content);
  return join(where.path, name);
}
const read = (path: string) => filesAt(path, () => ({ bytes: 1e6, of: 'a test' }));

test('no link in a folder is followed', async () => {
  const own = written('app.yaml', 'a: 1', folder);
  for (const name of ['a', 'b']) symlinkSync('.', join(folder.path, name));
  symlinkSync(written('outside.yaml', 'a: 2'), join(folder.path, 'linked.yaml'));
  expect((await read(folder.path)).map(({ path }) => path)).toEqual([own]);
});

test.each([
  ['3000000 maps and lists', `[${'{},'.repeat(3_000_000)}{}]`],
  ['500000 objects', `[${'{"metadata":1},'.repeat(510_000)}{}]`],
  ['200000 documents', '---\n'.repeat(210_000)],
])('an archive is refused for more than %s', async (limit, text) => {
  const archive = written('bundle.tgz', await packaged('top', { 'pods.json': text }));
  await expect(read(archive)).rejects.toThrow(`it holds more than ${limit}`);
});

test("an archive's entries count, even if none of them is read", async () => {
  const tar = await packaged('top', { a: '' }, { b: 'a', c: 'a' });
  const files = filesInTar([tar], { entries: 2, bytes: 1e6 });
  await files.next();
  await expect(files.next()).rejects.toThrow('more than 2 files');
});

test("an Application for a named cluster is a dump's own only if it is given apart", async () => {
  const application = { kind: 'Application', metadata: { name: 'shop' }, spec: { destination: { name: 'prod' } } };
  const destinationsOf = async (...dumps: object[][]) => {
    const paths = dumps.map((items, at) => written(`${at}.json`, JSON.stringify({ kind: 'List', items })));
    return ((await readFiles(paths, new Translator({ language: 'en' }))) as any).destinations;
  };
  expect(await destinationsOf([node('a'), application])).toEqual([]);
  expect(await destinationsOf([node('a')], [application])).toEqual(['prod']);
});
