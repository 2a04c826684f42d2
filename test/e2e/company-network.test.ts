import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { unpend } from '../support/cli.js';
import { Lab } from '../support/lab.js';
import { localhostCertificate, startTlsFront, startTunnelProxy } from '../support/network.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';
import { tempFile } from '../support/temp-files.js';

describeWithServers("in a company's network", (servers) => {
  const lab = new Lab(servers);
  const given = () => lab.given([node('a', { taints: ['x'] }), deployment('app')]);
  const admin = () => JSON.parse(readFileSync(lab.cluster.kubeconfig, 'utf8'));
  const adminToken = () => admin().users[0].user.token;
  const kubeconfig = (user: object, cluster: object = {}) =>
    tempFile('kubeconfig', {
      ...admin(),
      users: [{ name: 'lab', user }],
      clusters: [{ name: 'lab', cluster: { ...admin().clusters[0].cluster, ...cluster } }],
    });
  const explain = (KUBECONFIG: string, env = {}) => unpend(['explain', 'app'], { env: { KUBECONFIG, ...env } });
  const ANSWERED = { code: 0, stdout: expect.stringContaining('taint') };

  test('Slack, its socket and Kubernetes are reached through the proxy, unless NO_PROXY says otherwise', async () => {
    await given();
    await lab.start({}, { replicas: 0 });
    const [slackPort, apiPort] = [lab.env.SLACK_API_URL, lab.cluster.url].map((url) => new URL(url).port);
    const certificate = localhostCertificate(servers);
    const [proxy, front] = [await startTunnelProxy(), await startTlsFront(certificate, Number(slackPort))];
    lab.onCleanUp(() => Promise.all([proxy.stop(), front.stop()]));
    const address = `http://me:proxy-password@127.0.0.1:${proxy.port}`;
    Object.assign(lab.env, {
      HTTPS_PROXY: address,
      http_proxy: address,
      NODE_EXTRA_CA_CERTS: certificate.file,
      SLACK_API_URL: `https://localhost:${front.port}/api/`,
      // A name that only the proxy can reach.
      KUBECONFIG: kubeconfig(
        { token: adminToken() },
        { server: `https://lab.invalid:${apiPort}`, 'tls-server-name': 'kubernetes' },
      ),
    });
    const bot = await lab.addBot();
    await lab.ask('app');
    await lab.whispered('help');

    expect(new Set(proxy.tunnels.map(({ to }) => to))).toEqual(
      new Set([`localhost:${front.port}`, `127.0.0.1:${slackPort}`, `lab.invalid:${apiPort}`]),
    );
    expect(proxy.tunnels.map(({ sent }) => sent).join()).toMatch(/GET \/link\/[^]*POST \/responses\//);
    expect(new Set(proxy.tunnels.map(({ authorization }) => authorization))).toEqual(
      new Set([`Basic ${btoa('me:proxy-password')}`]),
    );

    await bot.stop();
    proxy.tunnels.length = 0;
    Object.assign(lab.env, { NO_PROXY: 'localhost, 127.0.0.1', KUBECONFIG: lab.cluster.kubeconfig });
    await lab.addBot();
    await lab.ask('app');
    expect(proxy.tunnels).toEqual([]);
  });

  test('a tokenFile is read, beside the kubeconfig', async () => {
    await given();
    tempFile('token', `${adminToken()}\n`);
    expect(await explain(kubeconfig({ tokenFile: 'token' }))).toMatchObject(ANSWERED);
    expect((await explain(kubeconfig({ tokenFile: 'missing' }))).stderr).toContain('tokenFile cannot be read');
  });

  test('a credential plugin runs once for all requests, may prompt, and runs again after a 401', async () => {
    await given();
    const runs = tempFile('runs', '');
    tempFile(
      'plugin',
      `#!/bin/sh
      if [ -s "$RUNS" ]; then token=${adminToken()}; else token=$FIRST_TOKEN; fi
      echo "$KUBERNETES_EXEC_INFO" >>"$RUNS"
      echo 'Sign in to go on' >&2
      echo '{"status": {"token": "'$token'"}}'`,
    );
    const apiVersion = 'client.authentication.k8s.io/v1';
    const exec = { apiVersion, command: './plugin', provideClusterInfo: true, env: [{ name: 'RUNS', value: runs }] };
    const infos = () =>
      readFileSync(runs, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));

    const prompted = { ...ANSWERED, stderr: 'Sign in to go on\n' };
    expect(await explain(kubeconfig({ exec }), { FIRST_TOKEN: adminToken() })).toMatchObject(prompted);
    expect(infos()).toMatchObject([
      { kind: 'ExecCredential', apiVersion, spec: { interactive: false, cluster: { server: lab.cluster.url } } },
    ]);

    tempFile('runs', '');
    expect(await explain(kubeconfig({ exec }), { FIRST_TOKEN: 'revoked' })).toMatchObject(ANSWERED);
    expect(infos()).toHaveLength(2);

    const missing = await explain(
      kubeconfig({ exec: { apiVersion, command: 'no-such-plugin', installHint: 'Ask IT.' } }),
    );
    expect(missing).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no-such-plugin is not installed. Ask IT.'),
    });
  });

  test('explain waits out a 429, and reads a compressed list', async () => {
    const padding = { annotations: { padding: 'x'.repeat(150_000) } };
    await given();
    await lab.patchNode('a', { metadata: padding });
    const proxy = await lab.proxy();
    const encodings: unknown[] = [];
    let refusals = 0;
    proxy.handle = async ({ url, response, send, pass }) => {
      if (!url.startsWith('/api/v1/nodes?')) return pass();
      if (refusals++ < 2) return response.writeHead(429, { 'Retry-After': 1 }).end();
      const answer = await send();
      encodings.push(answer.headers['content-encoding']);
      return answer.pipe(response.writeHead(200, answer.headers));
    };
    expect(await explain(proxy.kubeconfig)).toMatchObject(ANSWERED);
    expect(encodings).toEqual(['gzip']);
  });
});
