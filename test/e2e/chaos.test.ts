import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { fleetSettings } from '../../sandbox/fleet.js';
import { eventually } from '../../sandbox/wait.js';
import { ChaosCase } from '../support/chaos-case.js';
import { faultsFor } from '../support/chaos-faults.js';
import { ChaosPullRequest } from '../support/chaos-pull-request.js';
import { ForgeLab } from '../support/forge-lab.js';
import { Lab } from '../support/lab.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { FAULTS = '8', SEED = '1' } = process.env;
/** A long run has fewer cases for its faults, since Slack allows only so many edits a minute. */
const FAULTS_PER_CASE = Number(FAULTS) < 100 ? 4 : 8;
const FAULTS_PER_PULL_REQUEST = 2 * FAULTS_PER_CASE;

describeWithServers('random faults', (servers) => {
  const [lab, receiverLab] = [new Lab(servers), new Lab(servers)];
  const git = new ForgeLab(lab, servers);

  test.each([
    { where: 'two replicas', isFleet: false },
    { where: 'a fleet', isFleet: true },
  ])(
    `${FAULTS} on $where lose no alert, cause no unapproved or double write or pull request, and leave every thread true`,
    async ({ isFleet }) => {
      const r = randomFrom(SEED);
      const length = Math.ceil(Number(FAULTS) / FAULTS_PER_CASE);
      const planned = Array.from({ length }, (_, at) => new ChaosCase(lab, r, at));
      const proxy = await lab.proxy();
      const plannedInGit = Array.from(
        { length: Math.ceil(Number(FAULTS) / FAULTS_PER_PULL_REQUEST) },
        (_, at) => new ChaosPullRequest(lab, git, `${isFleet ? 'f' : 'r'}${at}`),
      );
      const routes = [...planned, ...plannedInGit].map(({ name, channel }) => ({ names: name, channel, after: '1s' }));
      // A long run outlasts an offer's usual hour, and the offers that nobody approves are expected to stay.
      const settings = {
        routes,
        fixes: { workloads: true, offerLifetime: '24h' },
        pullRequests: { forges: git.forges },
      };
      const [receiver, agent] = fleetSettings(2);
      await lab.start(
        { KUBECONFIG: proxy.kubeconfig, ...git.env, ...(isFleet && agent) },
        { replicas: 2, settings: JSON.stringify(settings) },
      );
      // In a fleet both replicas are an agent, and every request reaches them through a receiver in another cluster.
      const receiverSettings = { ...lab.slack.env, ...receiver, UNPEND_CLUSTER_NAME: 'hub', UNPEND_ROLE: 'receiver' };
      if (isFleet) await receiverLab.join(lab, receiverSettings);
      lab.expectRejections();

      const cases: ChaosCase[] = [];
      const inGit: ChaosPullRequest[] = [];
      const faults = Object.entries(faultsFor({ lab, receiverLab, proxy, forge: git.proxy, cases }, r));
      const clickAll = () => Promise.allSettled([...cases, ...inGit].map((one) => one.click()));
      const skipToNextCheck = () => Promise.all(cases.map((one) => eventually(() => one.skipToNextCheck())));
      const tally: Record<string, number> = {};
      let round: typeof faults = [];
      for (let at = 0; at < Number(FAULTS); at++) {
        const next = planned[at / FAULTS_PER_CASE];
        await next?.create();
        if (next) cases.push(next);
        const nextInGit = plannedInGit[at / FAULTS_PER_PULL_REQUEST];
        await nextInGit?.create();
        if (nextInGit) inGit.push(nextInGit);
        // Each round has every fault once, in an order of its own.
        if (round.length === 0) round = [...faults];
        const [[kind, inject]] = round.splice(r.int(0, round.length - 1), 1);
        tally[kind] = (tally[kind] ?? 0) + 1;
        await Promise.all([clickAll(), sleep(r.int(0, 100)).then(inject)]);
        await sleep(r.int(0, 1000));
        if (round.length === 0) await skipToNextCheck();
      }
      proxy.heal();
      git.proxy.heal();

      await eventually(
        async () => {
          await Promise.all([clickAll(), skipToNextCheck()]);
          expect((await Promise.all([...cases, ...inGit].map((one) => one.faults()))).flat()).toEqual([]);
        },
        { timeoutMs: 180_000, intervalMs: 1000 },
      );
      if (process.env.FAULTS) console.log({ tally, cases: cases.length, channelMessages: lab.slack.messages().length });
    },
    240_000 + 10_000 * Number(FAULTS),
  );
});
