import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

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

const load = (name: string) =>
  JSON.parse(gunzipSync(readFileSync(new URL(`../fixtures/${name}.json.gz`, import.meta.url))).toString());

/** Keyed by the names in sandbox/scenarios. */
export const scenarios: Record<string, RecordedScenario> = load('scenarios');
export const verdicts: RecordedVerdicts[] = load('verdicts');

/** From public reports, with identifiers replaced. The causes are model-labelled. */
export const messages: { message: string; causes: string[] }[] = JSON.parse(
  readFileSync(new URL('../fixtures/messages.json', import.meta.url), 'utf8'),
);
