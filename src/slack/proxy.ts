import { EnvHttpProxyAgent, setGlobalDispatcher, type Dispatcher } from 'undici';
import { proxiesIn } from '../common/proxies.js';

/** Sends every `fetch` through the environment's proxy, if it names one. Returns the same for the socket. */
export function useProxy(env: NodeJS.ProcessEnv): Dispatcher | undefined {
  const { httpProxy, httpsProxy, noProxy } = proxiesIn(env);
  if (!httpProxy && !httpsProxy) return undefined;
  const dispatcher = new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy });
  setGlobalDispatcher(dispatcher);
  return dispatcher;
}
