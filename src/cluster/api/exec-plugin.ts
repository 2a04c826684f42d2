import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import type { Cluster } from '@kubernetes/client-node';
import { reasonOf } from '../../common/errors.js';
import { parseIfJson } from '../../common/json.js';

/** Long enough for someone to sign in with a browser. */
const TIMEOUT_MS = 5 * 60_000;
/** While the plugin fails, or the server refuses whatever it gives, it is run no more often than this. */
const PAUSE_MS = 2000;

/** The `exec` section of a kubeconfig's user. */
export interface ExecConfig {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
}

export interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

interface Run {
  result: Promise<ExecCredential>;
  credential?: ExecCredential;
  goodUntil: number;
}

async function clusterInfo({
  server,
  tlsServerName,
  skipTLSVerify,
  caData,
  caFile,
  proxyUrl,
}: Cluster): Promise<object> {
  return {
    server,
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': skipTLSVerify || undefined,
    'certificate-authority-data': caData ?? (caFile && (await readFile(caFile, 'base64'))),
    'proxy-url': proxyUrl,
  };
}

/** A credential plugin, run as kubectl runs it: once for all who wait, and with the terminal for its prompts. */
export class ExecPlugin {
  private last?: Run;
  private mayRunAgainAt = 0;

  constructor(
    private readonly config: ExecConfig,
    private readonly cluster: Cluster,
  ) {}

  credential(): Promise<ExecCredential> {
    if (this.last && Date.now() < this.last.goodUntil) return this.last.result;
    const run: Run = { result: this.run(), goodUntil: Infinity };
    run.result.then(
      (credential) =>
        Object.assign(run, { credential, goodUntil: Date.parse(credential.expirationTimestamp ?? '') || Infinity }),
      () => (run.goodUntil = Date.now() + PAUSE_MS),
    );
    this.last = run;
    return run.result;
  }

  /** The server has answered 401 to this credential. */
  discard(credential: ExecCredential): void {
    if (this.last?.credential !== credential) return;
    this.last.goodUntil = Math.min(this.last.goodUntil, this.mayRunAgainAt);
    this.mayRunAgainAt = Date.now() + PAUSE_MS;
  }

  private async run(): Promise<ExecCredential> {
    const { apiVersion, command, args, env, installHint, provideClusterInfo, interactiveMode } = this.config;
    const name = `the kubeconfig's credential plugin ${command}`;
    const interactive = Boolean(process.stdin.isTTY) && interactiveMode !== 'Never';
    if (interactiveMode === 'Always' && !interactive) throw new Error(`${name} needs a terminal`);

    const spec = { interactive, cluster: provideClusterInfo ? await clusterInfo(this.cluster) : undefined };
    const plugin = spawn(command, args ?? [], {
      env: {
        ...process.env,
        ...Object.fromEntries((env ?? []).map((variable) => [variable.name, variable.value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const [output] = await Promise.all([text(plugin.stdout), once(plugin, 'close')]).catch(
      (error: NodeJS.ErrnoException) => {
        const isMissing = error.code === 'ENOENT';
        throw new Error(
          isMissing ? `${name} is not installed. ${installHint ?? ''}`.trim() : `${name} failed: ${reasonOf(error)}`,
        );
      },
    );
    if (plugin.exitCode !== 0) throw new Error(`${name} exited with ${plugin.exitCode ?? plugin.signalCode}`);

    // The output may hold a token, so it is never quoted.
    const { status } = parseIfJson<{ status?: ExecCredential }>(output) ?? {};
    if (!status?.token && !status?.clientCertificateData) throw new Error(`${name} printed no credential`);
    return status;
  }
}
