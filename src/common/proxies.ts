/** Each is empty if unset. */
export interface Proxies {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

/** As curl and kubectl read them: in either case, and with or without a scheme. */
export function proxiesIn(env: NodeJS.ProcessEnv): Proxies {
  const read = (name: string): string => (env[name] || env[name.toLowerCase()] || '').trim();
  const address = (name: string): string => {
    const url = read(name).replace(/^(?=.)(?!\w+:\/\/)/, 'http://');
    if (url && !URL.canParse(url)) throw new Error(`${name} must be a URL such as http://proxy:3128.`);
    return url;
  };
  return { httpProxy: address('HTTP_PROXY'), httpsProxy: address('HTTPS_PROXY'), noProxy: read('NO_PROXY') };
}
