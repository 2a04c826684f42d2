import { controlsOf, textOf } from '../../sandbox/slack/index.js';
import type { ForgeLab } from './forge-lab.js';
import { type Lab, SlackThread } from './lab.js';
import { deployment, node } from './objects.js';

/** A workload in Git, with an approver who clicks whenever there is a button and a reviewer who merges at once. */
export class ChaosPullRequest {
  readonly name: string;
  readonly channel: string;
  private readonly repository: string;
  private merging?: Promise<void>;

  constructor(
    private readonly lab: Lab,
    private readonly git: ForgeLab,
    id: string,
  ) {
    [this.name, this.channel, this.repository] = [`managed-${id}`, `CGIT${id.toUpperCase()}`, `acme/managed-${id}`];
  }

  async create() {
    const { lab, git, name } = this;
    lab.slack.directory.setChannel(this.channel);
    await lab.cluster.create([node(name, { taints: [name] })]);
    const manifest = deployment(name, { replicas: 1, nodeSelector: { 'kubernetes.io/hostname': name } });
    await git.gitOps.manage(manifest, { source: 'values-file' });
  }

  async click() {
    const { lab, git, repository } = this;
    const offers = this.threads.flatMap(({ replies }) => replies);
    for (const offer of offers.filter((one) => controlsOf(one).some(({ action_id }) => action_id === 'pull-request')))
      await lab.slack.click(offer, 'pull-request');
    if ((await git.gitea.pullRequests(repository)).length === 0) return;
    await (this.merging ??= git.gitea.merge(repository, 1).then(() => git.gitOps.reconcile()));
  }

  /** Each way in which Slack, the forge or the cluster is not as it should be in the end. */
  async faults(): Promise<string[]> {
    const { lab, git, name, threads } = this;
    const pulls = await git.gitea.pullRequests(this.repository);
    const checks = {
      [`${pulls.length} pull requests`]: pulls.length === 1,
      [`${threads.length} alerts`]: threads.length === 1,
      'the bot wrote to the cluster': (await lab.botWrites(name)) === 0,
      'the thread is still red': threads.every(({ head }) => textOf(head).includes('✅')),
      'the thread has not followed it': threads.every(({ text }) => text.includes('merged and synced. 1 of 1 pod')),
    };
    const failed = Object.keys(checks).filter((check) => !checks[check]);
    return failed.length > 0 ? [`${name}: ${failed.join('; ')}\n${threads.map(({ text }) => text).join('\n\n')}`] : [];
  }

  private get threads() {
    return this.lab.slack.messages(this.channel).map((head) => new SlackThread(this.lab.slack, head));
  }
}
