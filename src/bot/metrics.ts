import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export interface Probes {
  queueDepths(): Promise<Record<string, number>>;
  cacheAgeSeconds(): number;
}

export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];

  readonly stuckPods = new Gauge({
    name: 'unpend_stuck_pods',
    help: 'Pods that have been Pending past the alert threshold, by first cause. Every replica reports the same.',
    labelNames: ['cause'],
    registers: this.registers,
  });

  readonly answerSeconds = new Histogram({
    name: 'unpend_answer_seconds',
    help: 'From receiving a question to its first message in Slack.',
    buckets: [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60],
    registers: this.registers,
  });

  readonly fixes = new Counter({
    name: 'unpend_fixes_total',
    help: 'Decisions on fixes, and what came of them.',
    labelNames: ['outcome'],
    registers: this.registers,
  });

  readonly proofs = new Counter({
    name: 'unpend_proofs_total',
    help: 'Remedies that were tried against Git: proven, or the reason why not.',
    labelNames: ['outcome'],
    registers: this.registers,
  });

  readonly pullRequests = new Counter({
    name: 'unpend_pull_requests_total',
    help: 'Pull requests that were asked for, and what came of them.',
    labelNames: ['outcome'],
    registers: this.registers,
  });

  readonly slackErrors = new Counter({
    name: 'unpend_slack_errors_total',
    help: 'Slack calls that failed or were rate-limited.',
    labelNames: ['method'],
    registers: this.registers,
  });

  readonly setAside = new Counter({
    name: 'unpend_set_aside_total',
    help: 'Jobs and pods that were set aside, having twice been in hand when a process died.',
    labelNames: ['kind'],
    registers: this.registers,
  });

  readonly settingsValid = new Gauge({
    name: 'unpend_settings_valid',
    help: 'Zero while the settings file is wrong, and the last good one is in use.',
    registers: this.registers,
  });

  constructor(probes: Probes) {
    collectDefaultMetrics({ register: this.registry });
    // A series that begins at 1 shows no increase.
    for (const kind of ['job', 'pod']) this.setAside.inc({ kind }, 0);
    new Gauge({
      name: 'unpend_queue_depth',
      help: 'Jobs that are waiting, delayed or running. Absent while Redis is unreachable.',
      labelNames: ['queue'],
      registers: this.registers,
      async collect() {
        this.reset();
        for (const [queue, depth] of Object.entries(await probes.queueDepths().catch(() => ({}))))
          this.set({ queue }, depth as number);
      },
    });
    new Gauge({
      name: 'unpend_cache_age_seconds',
      help: 'Since the API server last confirmed the least recently confirmed kind. Up to 25 in a quiet cluster.',
      registers: this.registers,
      collect() {
        this.set(probes.cacheAgeSeconds());
      },
    });
  }

  watchReadiness(isReady: () => Promise<boolean>): void {
    new Gauge({
      name: 'unpend_ready',
      help: 'One while /readyz passes.',
      registers: this.registers,
      async collect() {
        this.set(Number(await isReady()));
      },
    });
  }

  watchSweep(ageSeconds: () => number): void {
    new Gauge({
      name: 'unpend_sweep_age_seconds',
      help: 'Since a sweep last got through every stuck pod. While this rises, alerts are late.',
      registers: this.registers,
      collect() {
        this.set(ageSeconds());
      },
    });
  }
}
