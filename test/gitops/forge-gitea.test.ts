import { startGitea } from '../../sandbox/gitops/gitea.js';
import { forgeContract } from '../support/forge-contract.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('a real Gitea', (servers) => {
  forgeContract(async () => {
    const sandbox = await startGitea(servers);
    const settings = { kind: 'gitea', tokenEnv: 'TOKEN' } as const;
    return {
      sandbox,
      settings,
      env: { TOKEN: sandbox.token },
      readOnly: { settings, env: { TOKEN: await sandbox.tokenWith(['read:repository']) } },
    };
  });
});
