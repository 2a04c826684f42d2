import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { proxiesIn } from '../../src/common/proxies.js';
import { LOOPBACK } from '../processes.js';
import { reasonOf } from './cluster-view.js';

const BOT_SETTING = /^(SLACK_|UNPEND_|(REDIS_URL|PORT|HOST|KUBECONFIG)$)/;

export function loadKubeconfig(file: string, context?: string): KubeConfig {
  if (!existsSync(file)) throw new Error(`There is no kubeconfig at ${file}.`);
  const kubeConfig = new KubeConfig();
  try {
    kubeConfig.loadFromFile(resolve(file));
  } catch (failure) {
    // The loader trips over an empty file.
    const reason = (failure as Error).name === 'TypeError' ? 'it has no clusters' : reasonOf(failure);
    throw new Error(`${file} is not a kubeconfig: ${reason}`, { cause: failure });
  }
  if (context) kubeConfig.setCurrentContext(context);
  if (!kubeConfig.getCurrentCluster()) {
    const wanted = context ? `context ${context}` : 'current context';
    const known = kubeConfig.getContexts().map(({ name }) => name);
    throw new Error(`${file} has no ${wanted} with a cluster. Its contexts: ${known.join(', ') || 'none'}.`);
  }
  return kubeConfig;
}

/** The bot takes a file's current context, so for another one it gets a copy, in a folder that only its owner reads. */
export function writeCopy(kubeConfig: KubeConfig, privateFolder: string): string {
  const copy = join(privateFolder, 'kubeconfig');
  writeFileSync(copy, kubeConfig.exportConfig(), { mode: 0o600 });
  return copy;
}

/** What a kubeconfig's credential plugin may need, such as AWS_PROFILE, without any setting of a real bot. */
export function credentialEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).filter(([name]) => !BOT_SETTING.test(name));
  // The Slack stand-in is not behind any proxy.
  const NO_PROXY = [proxiesIn(process.env).noProxy, LOOPBACK].join();
  return { ...(Object.fromEntries(entries) as Record<string, string>), NO_PROXY };
}
