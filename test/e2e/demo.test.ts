import { expect, test } from '@jest/globals';
import { chromium } from 'playwright-core';
import { startDemo } from '../../sandbox/demo/demo.js';
import { describeWithBrowser, describeWithServers } from '../support/servers.js';

describeWithServers('the demo', () => {
  describeWithBrowser('in a browser', (executablePath) => {
    test('a person asks, approves and watches mongo-express start', async () => {
      const demo = await startDemo({ alertAfter: '1h' });
      const browser = await chromium.launch({ executablePath });
      try {
        const page = await browser.newPage();
        await page.goto(demo.url);
        await page.locator('#channel textarea').fill('/pending mongo-express');
        await page.keyboard.press('Enter');
        await page.locator('.replies').click();
        await page.locator('#thread [data-action-id^=approve]').click();
        await page.getByRole('alertdialog').getByRole('button', { name: 'Approve', exact: true }).click();

        await page.locator('#thread .message', { hasText: /scheduled on master-node/ }).waitFor();
        await page.locator('[aria-label=master-node] .pod[data-phase=Running]').waitFor();
        const pods = await demo.controlPlane!.pods();
        expect(pods.find((pod) => pod.metadata!.name!.startsWith('mongo-express'))?.spec?.nodeName).toBe('master-node');
        expect(demo.slack.rejections).toEqual([]);
      } finally {
        await browser.close();
        await demo.stop();
      }
    });
  });
});
