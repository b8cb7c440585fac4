// Where HTTP/2 differs from HTTP/1.1 in a way that a relay or a long answer would trip over.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, constants } from 'node:http2';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { passOn } from '@coracle/component/splice';
import { expect, onTestFinished, test } from 'vitest';
import { forward } from '../../features/relay/exchange.ts';
import { BodyStream } from '../request/body-stream.ts';
import { Exchange } from './exchange.ts';
import { Http2Front } from './http2.ts';

async function portOf(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

async function sessionTo(handle) {
  const front = new Http2Front((...request) => handle(new Exchange(...request)));
  const session = connect(`http://127.0.0.1:${await portOf(createServer((socket) => front.serve(socket)))}`);
  onTestFinished(() => session.destroy());
  return session;
}

async function relayTo(backend) {
  const destination = {
    description: 'it',
    options: { protocol: 'http:', host: '127.0.0.1', port: await portOf(backend) },
  };
  return sessionTo((request) =>
    forward(request, destination, '/')
      .then((answer) => passOn(answer, request.response))
      .catch((error) => request.refuse(error)),
  );
}

test.for(['GET', 'DELETE'])('the body of a relayed %s stays its body, even with no length', async (method) => {
  const body = 'GET /second HTTP/1.1\r\nHost: x\r\n\r\n';
  const session = await relayTo(createHttpServer((request, response) => request.pipe(response)));
  expect(await text(session.request({ ':method': method, ':path': '/' }, { endStream: false }).end(body))).toBe(body);
});

test('a backend that switches protocols unasked is not joined to the connection', async () => {
  const switching = 'HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nraw';
  const session = await relayTo(
    createServer((socket) =>
      socket
        .on('error', () => {})
        .resume()
        .write(switching),
    ),
  );
  for (const _ of ['first', 'the connection still serves']) {
    expect(JSON.parse(await text(session.request({ ':path': '/' })))).toMatchObject({ code: 503 });
  }
});

test('a long answer to a HEAD comes to an end', async () => {
  let served: Promise<unknown> | undefined;
  const session = await sessionTo(({ response, signal }) => {
    const stream = new BodyStream(response);
    stream.add(Buffer.alloc(2 ** 20));
    served = Promise.all([stream.flush(), once(signal, 'abort')]).then(() => stream.isClosed);
  });
  await text(session.request({ ':method': 'HEAD', ':path': '/' }));
  expect(await served).toBe(true);
});

test('answers that the client cancels halfway do not use the connection up', async () => {
  const body = Buffer.alloc(2 ** 24);
  const session = await sessionTo((request) => request.send({ body: request.query.has('large') ? body : 'small' }));
  for (let count = 0; count < 40; count++) {
    const stream = session.request({ ':path': '/?large' });
    await once(stream, 'response');
    stream.close(constants.NGHTTP2_CANCEL);
    stream.destroy();
  }
  expect(await text(session.request({ ':path': '/' }))).toBe('small');
});
