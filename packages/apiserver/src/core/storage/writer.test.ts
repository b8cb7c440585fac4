import { expect, test } from 'vitest';
import { EtcdError } from './etcd/etcd-member.ts';
import { Writer } from './writer.ts';

/** etcd does this only if the quota is crossed between its two checks of it, which no test can arrange. */
test.for([
  [true, { isCommitted: true }],
  [false, { outcome: 'unanswered' }],
])('when a delete that met a full etcd is sent again and succeeds: %s', async ([succeeded, expected]) => {
  const answers = [
    () => Promise.reject(new EtcdError('full', 'database space exceeded')),
    async () => ({ header: { revision: '9' }, responses: [{ response_txn: { succeeded } }] }),
  ];
  const writer = new Writer({ transact: () => answers.shift()() }, { revision: 8 }, () => {});
  const operations = [{ key: 'a', expected: 7, payload: undefined }];
  const outcome = await writer
    .write({ operations, origin: { time: 0, writer: '', cause: '' } })
    .catch((error) => error);
  expect(outcome).toMatchObject(expected);
});
