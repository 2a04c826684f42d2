import { expect, test } from '@jest/globals';
import { fleetSettings } from '../../sandbox/fleet.js';
import { fail, loseAnswer, rateLimit } from '../../sandbox/gitops/forge-proxy.js';
import { textOf, USERS } from '../../sandbox/slack/index.js';
import { until } from '../../sandbox/wait.js';
import { ForgeLab } from '../support/forge-lab.js';
import { Lab, type SlackThread } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const OPENING = /^POST .*\/pulls$/;

describeWithServers('pull requests', (servers) => {
  const lab = new Lab(servers);
  const git = new ForgeLab(lab, servers);

  /** A Deployment whose selector has a typo, with a node that only it wants. */
  async function managed(name: string, options = {}) {
    await lab.cluster.create([node(name, { labels: { [name]: 'ssd' } })]);
    const made = await git.gitOps.manage(deployment(name, { replicas: 2, nodeSelector: { [name]: 'sdd' } }), options);
    await until(async () => (await lab.nodesOf(name)).length === 2);
    return made;
  }

  const start = (env = {}) =>
    lab.start({ ...git.env, ...env }, { settings: JSON.stringify({ pullRequests: { forges: git.forges } }) });

  const offered = async (thread: SlackThread) => {
    await until(() => thread.buttons('pull-request')[0], { what: 'the button' }).catch(() => {
      throw new Error(`No button in: ${thread.text}\n${lab.bots.at(-1)!.output()}`);
    });
    return structuredClone(thread.detail);
  };
  const pulls = (name: string) => git.gitea.pullRequests(`acme/${name}`);
  const branches = async (name: string) =>
    (await git.gitea.api<{ name: string }[]>('GET', `/repos/acme/${name}/branches`)).map((branch) => branch.name);

  test('one pull request comes of many clicks, and both threads follow it through a manual sync to Running', async () => {
    const { file } = await managed('api', { source: 'values-file', isManual: true });
    const bot = await start();
    const [thread, other] = [await lab.ask('api'), await lab.ask('api --lang zh')];
    const [offer, otherOffer] = [await offered(thread), await offered(other)];
    expect(textOf(offer)).toMatch(new RegExp(`${file}[^]*- +api: sdd\\n\\+ +api: ssd`));
    expect(thread.buttons('pull-request')[0]).toMatchObject({ confirm: { style: 'primary' } });

    const refusal = await lab.whisperAfter(() => thread.click('pull-request', { user: USERS.member }));
    expect(textOf(refusal)).toContain('Only an approver');
    expect(await branches('api')).toEqual(['main']);

    git.proxy.next(OPENING, loseAnswer);
    await thread.click('pull-request');
    await thread.says('asked for a pull request');
    await Promise.all([offer, otherOffer, offer].map((message) => lab.slack.click(message, 'pull-request')));
    await thread.says('`acme/api#1` was opened at the request of');
    await other.says('正在等待评审与合并');
    const [pull, ...more] = await pulls('api');
    expect(more).toEqual([]);
    expect(pull.title).toContain('default/api');
    expect(pull.body).toMatch(/### Cause[^]*sdd[^]*### Proof[^]*2 of 2 pods/);
    expect(pull.body).toMatch(new RegExp(`${USERS.approver}[^]*\\(http.*${thread.head.ts.replace('.', '')}`));
    const [before, after] = await Promise.all(['main', pull.branch].map((at) => git.gitea.filesAt('acme/api', at)));
    expect(after.files).toEqual({ ...before.files, [file]: before.files[file].replace('sdd', 'ssd') });
    expect(thread.buttons('pull-request')).toEqual([]);
    const home = textOf(await lab.homeOf(USERS.approver));
    expect(home).toMatch(/Open pull requests[^]*acme\/api#1/);

    await git.gitea.merge('acme/api', 1);
    await git.gitOps.reconcile();
    await thread.says('someone must sync it');
    await git.gitOps.sync('api');
    await thread.says('It is merged and synced. 2 of 2 pods are Running.');
    await other.says('已合并并同步');
    await thread.headSays('✅');
    const history = await lab.whispered('history');
    expect(history).toMatch(/not an approver[^]*asked for a pull request[^]*#1` was opened[^]*#1` was merged/);
    expect(textOf(await lab.homeOf(USERS.approver))).not.toContain('Open pull requests');
    expect(await (await fetch(`${bot.url}/metrics`)).text()).toContain(
      'unpend_pull_requests_total{outcome="opened"} 1',
    );
    expect([await git.gitea.comments('acme/api', 1), await lab.botWrites('api')]).toEqual([[], 0]);
  });

  test('a forge that is away or refuses leaves the YAML and one line, and a click is proven again', async () => {
    const { file } = await managed('cart');
    await managed('old', { repository: 'legacy/old' });
    await start();
    await (await lab.ask('old')).says(/old: ssd[^]*No pull request: .*legacy\/old.* is not among/);

    // The reply is there while the forge has yet to answer at all.
    const held: (() => void)[] = [];
    git.proxy.always(/./, (response, send) => held.push(() => fail(403)(response, send)));
    const thread = await lab.ask('cart');
    await until(() => held.length > 0);
    expect(thread.text).toContain('cart: ssd');
    git.proxy.heal();
    for (const answer of held) answer();
    await thread.says(/cart: ssd[^]*refused Unpend's credentials/);
    await thread.click('recheck');
    await offered(thread);

    const { files } = await git.gitea.filesAt('acme/cart');
    await git.gitea.commit('acme/cart', 'main', { [file]: files[file].replace('app:1', 'app:2') });
    await thread.click('pull-request');
    await thread.says(/asked for a pull request. No pull request: Unpend cannot reproduce what is running/);
    expect([await branches('cart'), thread.buttons('pull-request')]).toEqual([['main'], []]);

    const head = await git.gitea.commit('acme/cart', 'main', { [file]: `# Ours\n${files[file]}` });
    await thread.click('recheck');
    await offered(thread);
    git.proxy.next(OPENING, rateLimit(1));
    await thread.click('pull-request');
    await thread.says(/has reached its rate limit. Unpend keeps trying/);
    // Meanwhile a person takes the branch.
    const [taken] = (await branches('cart')).filter((name) => name !== 'main');
    const pushed = await git.gitea.commit('acme/cart', taken, { [file]: '# Mine\n' });
    await thread.says('`acme/cart#1` was opened');
    const [pull] = await pulls('cart');
    expect([pull.branch, (await git.gitea.filesAt('acme/cart', taken)).commit]).toEqual([`${taken}-2`, pushed]);
    expect(pull.body).toContain(head.slice(0, 12));
  });

  test("an agent that dies while it opens one makes no second, and writes in the channel's language", async () => {
    await managed('shop', { source: 'helm-release' });
    const [receiver, agent] = fleetSettings(2);
    const bot = await start({ ...agent, UNPEND_CLUSTER_NAME: 'edge' });
    await lab.addBot({
      ...lab.env,
      ...lab.slack.env,
      ...receiver,
      UNPEND_CLUSTER_NAME: 'hub',
      UNPEND_ROLE: 'receiver',
      UNPEND_CONFIG: '',
    });
    const thread = await lab.ask('shop --cluster edge --lang zh');
    await offered(thread);
    git.proxy.next(OPENING, (response, send) =>
      send()
        .then(() => bot.kill())
        .then(() => response.destroy()),
    );
    await thread.click('pull-request');
    await bot.exited;
    await lab.addBot();
    await thread.says('提交 `acme/shop#1`', 60_000);
    const all = await pulls('shop');
    expect(all).toMatchObject([{ body: expect.stringMatching(/### 原因[^]*`edge`[^]*### 验证/) }]);
    expect(textOf(await lab.homeOf(USERS.approver))).toMatch(/`edge`[^]*acme\/shop#1/);
    await git.gitea.merge('acme/shop', 1);
    await git.gitOps.reconcile();
    await thread.says('2 个 Pod 中有 2 个处于 Running 状态');
  }, 120_000);
});
