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
        await page.locator('#thread', { hasText: 'Add a toleration' }).waitFor();
        await page.locator('#thread [data-action-id^=approve]').click();
        await page.getByRole('alertdialog').getByRole('button', { name: 'Approve', exact: true }).click();

        await page.locator('#thread .message', { hasText: /scheduled on master-node/ }).waitFor();
        await page.locator('[aria-label=master-node] .pod[data-phase=Running]').waitFor();
        const pods = await demo.controlPlane!.pods();
        expect(
          pods.filter((pod) => pod.metadata!.name!.startsWith('mongo-express')).map(({ spec }) => spec?.nodeName),
        ).toContain('master-node');

        await page.keyboard.press('Escape');
        await page.locator('#thread').waitFor({ state: 'hidden' });
        await page.getByRole('button', { name: '中文' }).first().click();
        await page.locator('.message.private').waitFor();
        await page.getByRole('button', { name: '/pending api' }).click();
        await page.locator('.replies').nth(1).click();
        await page.locator('#thread', { hasText: /解除.*kubectl/s }).waitFor();

        await page.keyboard.press('Escape');
        await page.setViewportSize({ width: 400, height: 800 });
        await page.locator('#channel textarea').fill('Lunch?');
        await page.keyboard.press('Enter');
        await page.locator('.message', { hasText: 'Lunch?' }).hover();
        await page.locator('.message', { hasText: 'Lunch?' }).getByRole('button').last().click();
        await page.locator('.message.private', { hasText: 'kubectl describe' }).waitFor();
        expect(demo.slack.rejections).toEqual([]);
      } finally {
        await browser.close();
        await demo.stop();
      }
    });

    test('with two clusters, a person picks one, and finds its offer on the App Home', async () => {
      const demo = await startDemo({ alertAfter: '1h', clusters: 2 });
      const browser = await chromium.launch({ executablePath });
      try {
        const page = await browser.newPage();
        await page.goto(demo.url);
        await page.getByRole('button', { name: '/pending api' }).click();
        await page
          .locator('.message.private .block', { hasText: /staging · / })
          .getByRole('button')
          .click();
        await page.locator('.message', { hasText: 'cluster staging' }).locator('.replies').waitFor();

        await page.getByRole('button', { name: 'App Home' }).click();
        await page
          .locator('#home', { hasText: /Waiting for your decision.*Pending in lab.*Pending in staging/s })
          .waitFor();
        await page.getByRole('button', { name: 'Open thread' }).click();
        await page.locator('#thread [data-action-id^=approve]').first().waitFor();
        await page.locator('#home .block', { hasText: 'reports' }).getByRole('button').last().click();
        await page.locator('#thread', { hasText: 'reports is Pending' }).waitFor();
        expect(demo.slack.rejections).toEqual([]);
      } finally {
        await browser.close();
        await demo.stop();
      }
    });
  });
});
