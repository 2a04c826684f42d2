import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import { blaming } from '../../common/errors.js';
import { ExecPlugin, type ExecConfig } from './exec-plugin.js';
import type { TokenFileProvider } from './kubeconfig.js';

export interface Authenticated {
  options: RequestOptions;
  /** Present if a 401 is worth another try, with a new credential. */
  discard?: () => void;
}

/** The current user's credentials. The library handles all but token files and plugins, which it gets wrong. */
export class Credentials {
  private readonly others = new KubeConfig();
  private readonly plugin?: ExecPlugin;
  private readonly tokenFile?: string;

  constructor(config: KubeConfig) {
    const cluster = config.getCurrentCluster()!;
    const { exec, authProvider, ...user } = config.getCurrentUser() ?? { name: '' };
    this.tokenFile = (authProvider as TokenFileProvider | undefined)?.config?.tokenFile;
    this.plugin = exec && !user.token && !this.tokenFile ? new ExecPlugin(exec as ExecConfig, cluster) : undefined;
    this.others.loadFromClusterAndUser(
      cluster,
      this.tokenFile ? { ...user, token: undefined } : { ...user, authProvider },
    );
  }

  async authenticate(request: RequestOptions & { headers: Record<string, string> }): Promise<Authenticated> {
    const credential = await this.plugin?.credential();
    // The file is replaced as its token rotates, so it is read each time.
    const token = this.tokenFile
      ? (await readFile(this.tokenFile, 'utf8').catch(blaming("the kubeconfig's tokenFile cannot be read"))).trim()
      : credential?.token;
    const options = {
      ...request,
      headers: { ...request.headers, ...(token && { Authorization: `Bearer ${token}` }) },
      cert: credential?.clientCertificateData,
      key: credential?.clientKeyData,
    };
    await this.others.applyToHTTPSOptions(options);
    return { options, discard: credential && (() => this.plugin?.discard(credential)) };
  }
}
