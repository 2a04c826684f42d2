import { startGitea } from '../../sandbox/gitops/gitea.js';
import { forgeContract } from '../support/forge-contract.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('a real Gitea', (servers) => {
  forgeContract(async () => {
    const sandbox = await startGitea(servers);
    return {
      sandbox,
      settings: { kind: 'gitea', tokenEnv: 'TOKEN' },
      env: { TOKEN: sandbox.token },
      readOnlyEnv: { TOKEN: await sandbox.tokenWith(['read:repository']) },
    };
  });
});
