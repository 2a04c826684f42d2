import { expect, test } from '@jest/globals';
import { controlsOf } from '../../sandbox/slack/reading.js';
import { Translator } from '../../src/i18n/translator.js';
import { decodeButton, encodeButton } from '../../src/slack/buttons.js';
import { offerBlocks } from '../../src/slack/views/offer.js';
import { NOW } from '../support/offline.js';
import { member, offer } from '../support/records.js';

test.each<[string, string, any, any?]>([
  ['approve', 'o', { kind: 'approve', offerId: 'o' }],
  ['approve_0', 'o', { kind: 'approve', offerId: 'o' }, 0],
  ['approve_node', 'o', { kind: 'approve', offerId: 'o' }, 'node'],
  ['reject', 'o', { kind: 'reject', offerId: 'o' }],
  ['undo', 'o', { kind: 'undo', offerId: 'o' }],
  ['undo_evict', 'o.q', { kind: 'undo', offerId: 'o', questionId: 'q' }],
  ['explain_3', 'zh-CN shop/Deployment/api.v2', { kind: 'explain', language: 'zh-CN', ...member('api.v2', 'shop') }, 3],
  ['language_zh-CN', 't', { kind: 'language', threadId: 't', language: 'zh-CN' }],
  ['recheck', 't', { kind: 'recheck', threadId: 't' }],
  ['snooze_hour', 't', { kind: 'snooze', threadId: 't', length: 'hour' }],
  ['snooze_resolved', 't', { kind: 'snooze', threadId: 't', length: 'resolved' }],
  ['snooze_menu', 't.day', { kind: 'snooze', threadId: 't', length: 'day' }, 'menu'],
  ['details_open', 't', { kind: 'details', threadId: 't', isOpen: true }],
  ['details_close', 't', { kind: 'details', threadId: 't', isOpen: false }],
  ['snooze_off', 't', { kind: 'snooze', threadId: 't' }],
])('%s', (action, value, button, ...[position]) => {
  expect([decodeButton({ action, value }), encodeButton(button, position)]).toEqual([button, { action, value }]);
});

test('a button of a later release means nothing', () => {
  expect(decodeButton({ action: 'reboot', value: 'x' })).toBeUndefined();
});

test('more than five nodes to choose from are a drop-down, in which each option approves its own offer', () => {
  const controlsFor = (nodes: string) => {
    const offers = [...nodes].map((node) => offer({ id: `offer-${node}`, node }));
    const blocks = offerBlocks({ key: '', offers }, offers, new Translator({ language: 'en' }), {
      isLive: true,
      now: NOW,
    });
    return controlsOf({ blocks } as any);
  };
  expect(controlsFor('abcde').map(({ type }) => type)).toEqual(Array(6).fill('button'));
  const [{ action_id: action, options, confirm }] = controlsFor('abcdef');
  expect(confirm).toBeDefined();
  expect(options!.map(({ label, value }) => [label, decodeButton({ action, value })])).toEqual(
    [...'abcdef'].map((node) => [node, { kind: 'approve', offerId: `offer-${node}` }]),
  );
});
