import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { type GitHub, startGitHub } from '../../sandbox/gitops/github.js';
import { startGitLab } from '../../sandbox/gitops/gitlab.js';
import type { StandIn } from '../../sandbox/gitops/stand-in.js';
import { forgesOf } from '../../src/gitops/forges/forges.js';
import { forgeContract } from '../support/forge-contract.js';

type Schema = Record<string, any>;
type Operations = Record<string, { query: Schema; body?: Schema; responses: Schema }>;

const described: Record<string, Operations> = JSON.parse(
  readFileSync('test/fixtures/github-api/operations.json', 'utf8'),
);

const fits = (schema: Schema, value: unknown) =>
  z.fromJSONSchema(schema, { defaultTarget: 'openapi-3.0' }).safeParse(value).error?.message ?? [];

/** Fields that the description does not have, which JSON Schema would let through. */
function unknownIn(schema: Schema, value: any): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => unknownIn(schema.items, item));
  if (typeof value !== 'object' || !schema.properties) return [];
  return Object.keys(value).flatMap((key) =>
    key in schema.properties ? unknownIn(schema.properties[key], value[key]) : `unknown field ${key}`,
  );
}

function check({ request: { method, url, body }, reply }: StandIn['exchanges'][number], operations: Operations) {
  const line = `${method} ${url.pathname.replace('/api/v3', '')}`;
  const name = Object.keys(operations).find((template) =>
    new RegExp(`^${template.replace('{branch}', '.+').replace(/{\w+}/g, '[^/]+')}$`).test(line),
  );
  if (!name) return { name, mistakes: [`${line} is not described`] };
  const { query, body: expected, responses } = operations[name]!;
  // A check of the token's rights sends an empty request on purpose.
  const isProbe = JSON.stringify(body) === '{}';
  const mistakes = [
    [...url.searchParams].flatMap(([key, value]) =>
      query[key] ? fits(query[key], query[key].type === 'integer' ? Number(value) : value) : `unknown query ${key}`,
    ),
    expected && !isProbe ? [fits(expected, body), unknownIn(expected, body)] : [],
    // Any operation can refuse a token, though not every description says so.
    responses[reply.status] || [401, 403].includes(reply.status) ? [] : `unknown status ${reply.status}`,
    reply.status < 300 ? fits(responses[reply.status] ?? {}, reply.body) : [],
  ];
  return { name, mistakes: mistakes.flat(2).map((mistake) => `${name}: ${mistake}`) };
}

describe('the stand-in for GitHub', () => {
  const servers: GitHub[] = [];

  describe.each(['token', 'App'])('with its %s', (credential) => {
    forgeContract(async () => {
      const sandbox = await startGitHub();
      servers.push(sandbox);
      const byToken = { kind: 'github', tokenEnv: 'TOKEN' } as const;
      const byApp = { kind: 'github', app: { id: sandbox.app.id, privateKeyEnv: 'KEY' } } as const;
      return {
        sandbox,
        settings: credential === 'App' ? byApp : byToken,
        env: { TOKEN: sandbox.token, KEY: sandbox.app.privateKey },
        readOnly: { settings: byToken, env: { TOKEN: sandbox.readOnlyToken } },
      };
    });
  });

  test.each(Object.keys(described))('was asked, and answered, as the description of %s says', (product) => {
    const operations = { ...described['github.com'], ...described[product] };
    const results = servers.flatMap(({ exchanges }) => exchanges).map((exchange) => check(exchange, operations));
    expect([...new Set(results.flatMap(({ mistakes }) => mistakes))]).toEqual([]);
    expect(new Set(results.map(({ name }) => name))).toEqual(new Set(Object.keys(operations)));
  });
});

describe('the stand-in for GitLab', () => {
  const name = 'acme/platform/deploy';
  const settings = { kind: 'gitlab', tokenEnv: 'TOKEN' } as const;
  let sandbox: StandIn;

  forgeContract(async () => {
    sandbox = await startGitLab();
    const readOnly = { settings, env: { TOKEN: sandbox.readOnlyToken } };
    return { sandbox, settings, env: { TOKEN: sandbox.token }, readOnly };
  }, name);

  test('is given no quick action by quoted text', async () => {
    const forges = [{ ...settings, url: sandbox.url, repositories: [name] }];
    const forge = forgesOf({ forges }, { TOKEN: sandbox.token })(`${sandbox.url}/${name}`);
    await sandbox.commit(name, 'quick', { quick: 'x' });
    const { number } = await forge.openPullRequest({ branch: 'quick', base: 'main', title: 'A', body: 'a\n/close' });
    await forge.comment(number, '/close', 'a');
    expect(await forge.readPullRequest(number)).toMatchObject({ state: 'open' });
  });
});
