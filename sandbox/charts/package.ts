import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';

export type FileTexts = Record<string, string | Buffer> | ReadonlyMap<string, string | Buffer>;

export const entriesOf = (files: FileTexts): [string, string | Buffer][] =>
  files instanceof Map ? [...files] : Object.entries(files);

/** A gzipped tar with the files under one folder, as `helm package` makes. `links` are symbolic, by their targets. */
export async function packaged(folder: string, files: FileTexts, links: Record<string, string> = {}): Promise<Buffer> {
  const tar = pack();
  for (const [path, text] of entriesOf(files)) tar.entry({ name: `${folder}/${path}` }, text);
  for (const [path, linkname] of Object.entries(links))
    tar.entry({ name: `${folder}/${path}`, type: 'symlink', linkname });
  tar.finalize();
  const chunks: Buffer[] = [];
  for await (const chunk of tar) chunks.push(chunk as Buffer);
  return gzipSync(Buffer.concat(chunks));
}
