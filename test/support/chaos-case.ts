import { KUBELET_ANNOTATION } from '../../sandbox/cluster/kubelet.js';
import { type Message, USERS } from '../../sandbox/slack/index.js';
import { ChaosSubject, failedOf, type Truth, withButton } from './chaos-subject.js';
import type { Lab, SlackThread } from './lab.js';
import { deployment, node, pod } from './objects.js';
import type { Random } from './random.js';

/**
 * - `raced`: an alert and a question offer one fix, and are clicked at the same moment.
 * - `drained`: a drain starts after the offer, and the approver goes on clicking the offer as it was.
 * - `approved`: the approver clicks.
 * - `refused`: only someone who may not approve clicks.
 */
const KINDS = ['raced', 'drained', 'approved', 'refused'] as const;

const offersIn = (threads: SlackThread[]) => withButton(threads, 'approve');

/** One stuck pod, with a node and channels of its own, and the people who click on its threads. */
export class ChaosCase extends ChaosSubject {
  readonly truth: Truth;
  readonly askedIn: string;
  readonly kind: (typeof KINDS)[number];
  /** Its fix is a toleration, and not a change to its node. */
  readonly isWorkload: boolean;
  private offerBeforeDrain?: Message;
  private askedAt = 0;
  private hasLostMessage = false;

  constructor(
    lab: Lab,
    private readonly r: Random,
    at: number,
  ) {
    super(lab, `case-${at}`, `C${at}`);
    this.askedIn = `C${at}ASKED`;
    this.kind = KINDS[at % KINDS.length];
    const isFixed = this.kind === 'approved' || this.kind === 'raced';
    const maybe: Truth['maybe'] = this.kind === 'raced' ? ['rejected'] : [];
    this.truth = isFixed ? { ending: 'fix', events: ['applied'], maybe } : { events: [] };
    this.isWorkload = this.kind !== 'drained' && (at + Math.floor(at / KINDS.length)) % 4 >= 2;
  }

  async create() {
    const { lab, name, kind } = this;
    for (const channel of [this.channel, this.askedIn]) lab.slack.directory.setChannel(channel);
    // The kubelet leaves this pod alone, so once deleted it stays terminating.
    const resident = pod(`resident-${name}`, {
      nodeName: name,
      annotations: { [KUBELET_ANNOTATION]: 'hold', 'unpend.dev/ignore': 'true' },
    });
    await lab.cluster.create([
      ...(kind === 'drained' ? [node(name, { cordoned: true }), resident] : [node(name, { taints: [name] })]),
      (this.isWorkload ? deployment : pod)(name, { nodeSelector: { 'kubernetes.io/hostname': name } }),
    ]);
  }

  override threads() {
    return [...this.alerts(), ...this.threadsIn(this.askedIn)];
  }

  delete(which: 'head' | 'detail') {
    this.lab.slack.deleteMessage(this.alerts()[0][which]);
    this.hasLostMessage = true;
    this.note(`delete the ${which}`);
  }

  /** The bot finds a deleted message missing within the hour, for which no run can wait. */
  async skipToNextCheck() {
    if (this.hasLostMessage && !this.alerts()[0]?.buttons('details').length) await this.lab.ageThreads(this.channel);
  }

  /** Clicks whatever is on offer, as an impatient person would. A click may be lost, so this is called again and again. */
  override async act() {
    const { lab, r, kind } = this;
    const offers = offersIn(this.alerts());
    if (kind === 'raced') return this.race(offers);
    if (kind === 'drained') return this.drainAndApprove(offers);
    const user = kind === 'approved' ? USERS.approver : USERS.member;
    if (kind === 'approved' || r.chance(0.1))
      await Promise.all(offers.map((offer) => lab.slack.click(offer, 'approve', { user })));
  }

  protected async ownFaults() {
    const { lab, name, kind, hasLostMessage } = this;
    const isFixed = this.truth.ending !== undefined;
    const [alerts, questions] = [this.alerts(), this.threadsIn(this.askedIn)];
    const all = [...alerts, ...questions];
    const writes = await lab.botWrites(name);
    const { items } = await lab.cluster.request<any>('GET', `/api/v1/pods?labelSelector=app=${name}`);
    const tellsOfFix = ({ text }: SlackThread) => /now Running|The same fix was applied/.test(text);
    // An approval that the faults held up for five minutes lapses, and is given again.
    const deniesFix = ({ text }: SlackThread) => /Nothing was changed(?!: Unpend could not act within)/.test(text);
    return failedOf({
      [`${writes} writes`]: writes === Number(isFixed),
      'the pod is not where it should be': items.length === 1 && Boolean(items[0].spec.nodeName) === isFixed,
      // An alert that is over by the time it is missed is not posted again.
      [`${alerts.length} alerts`]: alerts.length === 1 || (alerts.length === 0 && isFixed && hasLostMessage),
      'the wrong buttons are shown': offersIn(all).length === (isFixed ? 0 : 1),
      'a thread does not tell of the fix': !isFixed || (hasLostMessage ? questions : all).every(tellsOfFix),
      'a thread denies the fix': !isFixed || !all.some(deniesFix),
      'the drain is not shown': kind !== 'drained' || alerts.every(({ text }) => text.includes('a drain may be')),
    });
  }

  private async race(offers: Message[]) {
    const { lab, r, name, askedIn } = this;
    const questions = this.threadsIn(askedIn);
    if (questions.length === 0 && Date.now() - this.askedAt > 20_000) {
      this.askedAt = Date.now();
      await lab.slack.command(name, { channel: askedIn });
    }
    const rivals = offersIn(questions);
    const hasBegun = questions.some(({ replies }) => replies.length > 1);
    if (offers.length === 0 || (rivals.length === 0 && !hasBegun)) return;
    await Promise.all([
      ...offers.map((offer) => lab.slack.click(offer, 'approve')),
      ...rivals.map((offer) => lab.slack.click(offer, r.pick(['approve', 'reject']))),
    ]);
  }

  private async drainAndApprove([offer]: Message[]) {
    const { lab, r, name } = this;
    const isFirst = offer && !this.offerBeforeDrain;
    if (isFirst) {
      await lab.cluster.request('DELETE', `/api/v1/namespaces/default/pods/resident-${name}`);
      this.offerBeforeDrain = offer;
    }
    if (this.offerBeforeDrain && (isFirst || r.chance(0.1))) await lab.slack.click(this.offerBeforeDrain, 'approve');
  }
}
