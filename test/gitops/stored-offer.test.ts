import { expect, test } from '@jest/globals';
import { hashOf } from '../../src/common/ids.js';
import { migrationOf } from '../../src/store/migrate.js';
import { digestFor } from '../../src/store/pull-request.js';

test('a diff that 0.3.0 stored is dropped, and its button stands only for the same change to the same file', () => {
  const diff = '- password: hunter2\n+ password: hunter2';
  const offer: any = migrationOf('git-offer:a')!.convert!(
    { dueAt: 9e12, edit: { pullRequestId: 'p', diff } } as never,
    {} as never,
  );
  expect(JSON.stringify(offer)).not.toContain('hunter2');
  expect(offer.dueAt).toBe(0);
  const posted = hashOf(['p', diff, undefined]);
  const provenAs = (pullRequestId: string) => digestFor(offer, { pullRequestId, shortDiff: '+ a: 1' } as any);
  expect([offer.digest, provenAs('p')]).toEqual([posted, posted]);
  expect(provenAs('other')).not.toBe(posted);
});
