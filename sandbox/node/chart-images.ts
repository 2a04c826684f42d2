import { once } from 'node:events';
import { cpSync, createReadStream, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { projectRoot } from '../paths.js';
import { LOOPBACK } from '../processes.js';
import { BUNDLE, bundled, digestOf, lockedPackages } from './bundle.js';
import { buildah, buildImage, createRoot, pushImage } from './images.js';
import { REGISTRY } from './registry.js';

const BASE_IMAGE = 'docker.io/library/node:24-slim';
/** The images that the Dockerfile takes one program from, and where each has it. */
const TOOL_IMAGES = [
  { image: 'docker.io/alpine/helm:4.2.0', path: 'usr/bin/helm' },
  { image: 'registry.k8s.io/kustomize/kustomize:v5.8.1', path: 'app/kustomize' },
];

/** Builds deploy/Dockerfile as it is. Its bases hold this machine's programs, under the real ones' names. */
export async function publishBotImage(): Promise<{ repository: string; tag: string; digest: string }> {
  const packages = await startPackageRegistry();
  try {
    const root = createRoot('node');
    cpSync(join(BUNDLE, 'npm'), join(root, 'usr/local/lib/npm'), { recursive: true });
    symlinkSync('../lib/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
    mkdirSync(join(root, 'tmp'));
    await buildImage(BASE_IMAGE, root, [
      `ENV npm_config_registry=${urlOf(packages)} npm_config_audit=false npm_config_update_notifier=false`,
    ]);

    for (const { image, path } of TOOL_IMAGES) {
      const toolRoot = createRoot();
      cpSync(bundled(basename(path)), join(toolRoot, path));
      await buildImage(image, toolRoot, []);
    }

    const [repository, tag] = [`${REGISTRY}/unpend`, 'test'];
    const file = join(projectRoot, 'deploy/Dockerfile');
    await buildah(
      'build',
      '--pull-never',
      '--network=host',
      `--file=${file}`,
      `--tag=${repository}:${tag}`,
      projectRoot,
    );
    return { repository, tag, digest: await pushImage(`${repository}:${tag}`) };
  } finally {
    packages.close();
  }
}

/** The sandbox's Redis, taking its flags as the official image does. */
export async function publishRedisImage(): Promise<string> {
  const image = `${REGISTRY}/redis:test`;
  await buildImage(image, createRoot('redis-server'), ['ENTRYPOINT ["redis-server"]']);
  await pushImage(image);
  return image;
}

const urlOf = (server: Server): string => `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;

/** Serves what package-lock.json names, and no more. */
async function startPackageRegistry(): Promise<Server> {
  const locked = lockedPackages();
  const server = createServer((request, response) => {
    const name = decodeURIComponent(request.url!.slice(1));
    const digest = /^-\/([\da-f]+)\.tgz$/.exec(name)?.[1];
    if (digest) {
      const tarball = join(BUNDLE, 'tarballs', digest);
      if (existsSync(tarball)) createReadStream(tarball).pipe(response);
      else response.writeHead(404).end(JSON.stringify({ error: "Not in npm's cache. Run npm ci in the checkout." }));
      return;
    }
    const versions = locked
      .filter((each) => each.name === name)
      .map((each) => {
        const dist = { integrity: each.integrity, tarball: `${urlOf(server)}/-/${digestOf(each)}.tgz` };
        return [each.version, { name, version: each.version, dist }];
      });
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ name, versions: Object.fromEntries(versions) }));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  return server;
}
