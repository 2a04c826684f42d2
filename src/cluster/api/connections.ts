import { Agent, type RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';

/** A load balancer may drop an idle connection without a word, but not this soon. */
const IDLE_MS = 5000;
/** Kubernetes' own clients probe a quiet connection this often. Node would do so each second. */
const PROBE_MS = 30_000;

/** Keeps connections and TLS sessions for the next request, for as long as the certificates stay the same. */
export class Connections {
  private kept?: { certificates: object; agent: Agent };

  agentFor({ ca, cert, key }: RequestOptions): Agent {
    const certificates = { ca, cert, key };
    if (!this.kept || !isDeepStrictEqual(this.kept.certificates, certificates)) {
      const secureContext = createSecureContext(certificates);
      const agent = new Agent({ keepAlive: true, keepAliveMsecs: PROBE_MS, timeout: IDLE_MS, secureContext });
      this.kept = { certificates, agent };
    }
    return this.kept.agent;
  }
}
