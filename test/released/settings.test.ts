import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { fleetReleases, pathIn, readJson, readKeys, releases } from '../../sandbox/release/recording.js';
import { type LocalSlack, startSlack } from '../../sandbox/slack/index.js';
import { unpend } from '../support/cli.js';

/** The upgrade test's bot would not work without the others. */
const OPTIONAL = ['UNPEND_ALERT_CHANNEL', 'UNPEND_LANGUAGE', 'UNPEND_COMMAND', 'UNPEND_ROLE'];

describe.each(releases())('the settings of %s', (release) => {
  const recorded = readJson<Record<string, string>>(release, 'given/environment.json');
  const UNPEND_CONFIG = pathIn(release, 'given', recorded.UNPEND_CONFIG);
  let slack: LocalSlack;
  beforeAll(async () => void (slack = await startSlack()));
  afterAll(() => slack.stop());

  /** Start-up names the first setting that is wrong. With good ones, that is the kubeconfig, which does not exist. */
  async function complaintWith(changes: Record<string, string>) {
    // Should start-up ever get further, it reaches nothing but the stand-in.
    const { SLACK_API_URL } = slack.env;
    const REDIS_URL = recorded.REDIS_URL.replace('redis.invalid:6379', new URL(SLACK_API_URL).host);
    const KUBECONFIG = pathIn(release, recorded.KUBECONFIG);
    const env = { ...recorded, SLACK_API_URL, REDIS_URL, KUBECONFIG, UNPEND_CONFIG, ...changes };
    return (await unpend(['serve'], { env })).stderr;
  }

  test.each([
    ['Socket Mode', 'SLACK_SIGNING_SECRET'],
    ['HTTP mode', 'SLACK_APP_TOKEN'],
  ])('are accepted in %s', async (_mode, unset) => {
    expect(await complaintWith({ [unset]: '' })).toContain(recorded.KUBECONFIG);
  });

  if (fleetReleases().includes(release))
    test.each(['receiver', 'agent'] as const)('are accepted with the keys of the %s', async (role) => {
      expect(await complaintWith({ ...readKeys(release)[role], UNPEND_ROLE: role })).toContain(recorded.KUBECONFIG);
    });

  // A renamed variable would be accepted too, by being ignored.
  test.each(OPTIONAL.filter((name) => name in recorded))('%s is still read', async (name) => {
    expect(await complaintWith({ [name]: '?' })).toContain(name);
  });

  test('the fix policy still keeps its protected key from a fix', async () => {
    const args = ['explain', 'first', '-o', 'json', '-f', pathIn(release, 'given/explain/fixes.yaml')];
    const fixesWith = async (env: object) => JSON.parse((await unpend(args, { env })).stdout).diagnoses[0].fixes;
    expect(await fixesWith({})).not.toEqual([]);
    expect(await fixesWith({ UNPEND_CONFIG })).toEqual([]);
  });
});
