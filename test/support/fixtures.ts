import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { scenarioNames } from '../../sandbox/scenarios.js';

export interface RecordedScenario {
  expected: {
    about: string;
    target: string;
    namespace: string;
    /** The first cause; null leaves it open. */
    headline: string | null;
    /** The best fix's steps; null means that none may be offered. */
    fix: { action: string; node: string; key?: string; value?: string; effect?: string }[] | null;
    risk: 'low' | 'high' | null;
    /** Strings that the explanation must hold in every language. */
    mentions: string[];
    schedulerSaid: string | null;
  };
  /** What `kubectl get -o yaml` and `kubectl describe pod` printed on Kubernetes 1.34.3. */
  snapshot: string;
  describe: string | null;
}

export interface RecordedVerdicts {
  seed: number;
  /** A parsed List of every object in the cluster. */
  snapshot: any;
  /** The nodes that kube-scheduler 1.34 let through, by pod and then by filter. */
  passes: Record<string, Record<string, string[]>>;
}

const read = (file: string) => readFileSync(new URL(`../fixtures/${file}`, import.meta.url));
const load = (name: string) => JSON.parse(gunzipSync(read(`${name}.json.gz`)).toString());

const recordings = load('scenarios');

/** The answers are written by hand and kept apart from the recordings, so that a diff shows a change to one. */
function recordedScenario(name: string): RecordedScenario {
  if (!recordings[name])
    throw new Error(`${name} has no recording. Run: node dist/sandbox/record-scenarios.js ${name}`);
  const { snapshot, describe, schedulerSaid } = recordings[name];
  const answers = JSON.parse(read(`scenarios/${name}.json`).toString());
  return { expected: { ...answers, schedulerSaid }, snapshot, describe };
}

/** Keyed by the names in sandbox/scenarios. */
export const scenarios: Record<string, RecordedScenario> = Object.fromEntries(
  scenarioNames().map((name) => [name, recordedScenario(name)]),
);
export const verdicts: RecordedVerdicts[] = load('verdicts');
export const deviceVerdicts: RecordedVerdicts[] = load('device-verdicts');

/** From public reports, with identifiers replaced. The causes are model-labelled. */
export const messages: { message: string; causes: string[] }[] = JSON.parse(read('messages.json').toString());

/** Clusters as companies run them. The expectations are model-labelled patterns over the English answer. */
export const stories = Object.entries<string>(load('stories')).map(([name, snapshot]) => ({
  name,
  snapshot,
  expected: JSON.parse(readFileSync(new URL(`../fixtures/stories/${name}.json`, import.meta.url), 'utf8')),
}));

/** Small pastes in the shapes that public reports have. `first` lists the acceptable first causes, model-labelled. */
export const pastes: { id: string; text: string; first: string[]; mentions: string[]; forbids: string[] }[] =
  JSON.parse(read('pastes.json').toString());

/** Deploys and drains, with what the controllers and the scheduler of Kubernetes 1.34 made of them. */
export const forecasts: {
  seed: number;
  family: string;
  dump: any;
  manifest?: any;
  drain?: string[];
  wanted?: number;
  scheduled?: number;
  leftPending: string[];
  budgetHolds?: string[];
  outcome: string;
}[] = load('forecasts');
