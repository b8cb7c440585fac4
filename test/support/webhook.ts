import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { TestCluster } from './cluster.ts';

/** Serves admission or conversion reviews on loopback. `answer` turns a review's request into its response. */
export async function startWebhook<Request>({ local: { pki } }: TestCluster, answer: (request: Request) => object) {
  const pair = await pki.issue({ authority: 'ca', user: 'webhook', usages: ['server'], hosts: ['127.0.0.1'] });
  const server = createServer(pair, async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as { request: Request & { uid: string } };
    outgoing.end(JSON.stringify({ ...review, response: { uid: request.uid, ...answer(request) } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
      caBundle: btoa((await pki.authority('ca')).cert),
    },
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
}
