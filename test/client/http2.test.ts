// The client's HTTP/2, against a server that misbehaves on cue.
import { once } from 'node:events';
import { constants, createSecureServer } from 'node:http2';
import { createServer } from 'node:https';
import { createServer as createRelay, connect as dial } from 'node:net';
import { text } from 'node:stream/consumers';
import { Pods } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, createSigner } from '../../packages/cluster/src/parts/credentials/certificates.ts';
import { identities } from '../../packages/cluster/src/parts/credentials/identities.ts';
import { eventually } from '../support/index.ts';

const authority = createAuthority('test');
const serving = createSigner(authority)(identities.apiServer([]));
const metadata = { namespace: 'n', name: 'a' };

async function connect(server, ca = authority.cert) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const servers = [`https://127.0.0.1:${server.address().port}`];
  const client = Client.fromConnection({ servers, ca, http2: true });
  onTestFinished(async () => {
    await client.close();
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { client, sockets };
}

async function scripted(handle, settings = {}) {
  const streams = [];
  const server = createSecureServer({ ...serving, settings, maxSessionMemory: 100 }).on('stream', (stream) => {
    stream.on('error', () => {});
    // Cutting a stream while Node.js is still reading it can corrupt the heap.
    setImmediate(() => handle(stream, streams.push(stream)));
  });
  return { streams, ...(await connect(server)) };
}

function answer(stream) {
  stream.respond({ ':status': 200 });
  stream.end(JSON.stringify({ metadata }));
}

test('streams share a connection, up to the hundred that a server allows on one', async () => {
  const { client, sockets } = await scripted((stream) => stream.respond({ ':status': 200 }), {
    maxConcurrentStreams: 100,
  });
  await Promise.all(Array.from({ length: 250 }, () => client.stream('/')));
  expect(sockets).toHaveLength(3);
});

test('a write is not sent again after a goodbye, or after its connection is lost', async () => {
  for (const cut of [(session) => session.goaway(), (session) => session.destroy()]) {
    const { client, streams } = await scripted((stream, count) => {
      if (count === 3) cut(stream.session);
      if (count > 3) answer(stream);
    });
    const writes = await Promise.allSettled([1, 2, 3].map(() => client.create(Pods, { metadata })));
    expect(writes).toMatchObject(Array(3).fill({ reason: { name: 'ConnectionError', sent: true } }));
    expect(await client.get(Pods, metadata)).toEqual({ metadata });
    expect(streams).toHaveLength(4);
  }
});

test.for(['POST', 'PUT', 'PATCH', 'DELETE'])('a %s carries its body, beside an open stream', async (method) => {
  const { client, sockets } = await scripted((stream, count) => {
    stream.respond({ ':status': 200 });
    if (count > 1) stream.pipe(stream);
  });
  await client.stream('/');
  expect(await client.request(method, '/', { body: { text: 'é' } })).toEqual({ text: 'é' });
  expect(sockets).toHaveLength(1);
});

test('a server without HTTP/2 is sent each write once, over HTTP/1.1', async () => {
  const versions = [];
  const server = createServer(serving, (request, response) => {
    versions.push(request.httpVersion);
    response.end('{}');
  });
  const { client } = await connect(server);
  await Promise.all([client.create(Pods, { metadata }), client.create(Pods, { metadata })]);
  expect(versions).toEqual(['1.1', '1.1']);
});

test('a server that is not trusted is sent nothing', async () => {
  const { client } = await connect(createSecureServer(serving), createAuthority('other').cert);
  await expect(client.create(Pods, { metadata })).rejects.toMatchObject({ name: 'ConnectionError', sent: false });
});

const cuts = {
  'is reset': (stream) => stream.destroy(new Error('on cue')),
  'loses its session': (stream) => stream.session.destroy(),
};

test.for(Object.entries(cuts))('an answer that %s halfway is not taken for a whole one', async ([, cut]) => {
  const { client, streams } = await scripted((stream) => {
    stream.respond({ ':status': 200 });
    stream.write('{}', () => setImmediate(cut, stream));
  });
  await expect(client.create(Pods, { metadata })).rejects.toMatchObject({ name: 'ConnectionError', sent: true });
  expect(streams).toHaveLength(1);
  await expect(client.stream('/').then(text)).rejects.toThrow();
});

test('an answer that is cancelled short of its length is not taken for a whole one', async () => {
  const { client } = await scripted((stream) => {
    stream.respond({ ':status': 200, 'content-length': 4 });
    stream.write('12', () => setImmediate(() => stream.close(constants.NGHTTP2_CANCEL)));
  });
  await expect(client.create(Pods, { metadata })).rejects.toMatchObject({ name: 'ConnectionError', sent: true });
  await expect(client.stream('/').then(text)).rejects.toThrow();
});

test('a write that the server refused to take is sent again', async () => {
  const { client, streams } = await scripted((stream, count) =>
    count === 1 ? stream.close(constants.NGHTTP2_REFUSED_STREAM) : answer(stream),
  );
  expect(await client.create(Pods, { metadata })).toEqual({ metadata });
  expect(streams).toHaveLength(2);
});

test('a request that is aborted, or a stream that is dropped, ends at the server too', async () => {
  const { client, streams } = await scripted((stream, count) => count === 1 && stream.respond({ ':status': 200 }));
  (await client.stream('/')).destroy();
  const stop = new AbortController();
  const read = client.get(Pods, metadata, { signal: stop.signal });
  await eventually(() => expect(streams).toHaveLength(2));
  stop.abort(new Error('called off'));
  await expect(read).rejects.toThrow('called off');
  await eventually(() => expect(streams.map((stream) => stream.closed)).toEqual([true, true]));
});

test('a request that waits for a handshake can be aborted, and its client closed', async () => {
  const { client, sockets } = await connect(createRelay());
  const stop = new AbortController();
  const [aborted, waiting] = [stop.signal, undefined].map((signal) => client.get(Pods, metadata, { signal }));
  await eventually(() => expect(sockets).toHaveLength(1));
  stop.abort(new Error('called off'));
  await expect(aborted).rejects.toThrow('called off');
  await Promise.all([expect(waiting).rejects.toThrow('closed'), client.close()]);
});

test('a slow request leaves the streams beside it alone', async () => {
  const { client, streams } = await scripted((stream, count) => count === 1 && stream.respond({ ':status': 200 }));
  const watch = await client.stream('/');
  await expect(client.create(Pods, { metadata }, { timeoutMs: 50 })).rejects.toMatchObject({ sent: true });
  streams[0].end('still here');
  expect(await text(watch)).toBe('still here');
});

test('a connection that has gone dead is given up, with its streams', async () => {
  const server = createSecureServer(serving, (request, response) =>
    request.url === '/' ? response.writeHead(200) : response.end('{}'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const relay = createRelay((near) => {
    const far = dial(server.address().port, '127.0.0.1').on('error', () => {});
    near.on('error', () => {}).on('close', () => far.destroy());
    near.pipe(far).pipe(near);
  });
  const { client, sockets } = await connect(relay);
  const watch = await client.stream('/');
  sockets[0].unpipe();
  await expect(client.create(Pods, { metadata }, { timeoutMs: 50 })).rejects.toMatchObject({ sent: true });
  await expect(text(watch)).rejects.toThrow('answers no request');
  expect(await client.get(Pods, metadata)).toEqual({});
});

test('a stream that nobody reads holds up no other request, and then arrives whole', async () => {
  const large = 'x'.repeat(20 * 2 ** 20);
  const { client } = await scripted((stream, count) => {
    if (count > 1) return answer(stream);
    stream.respond({ ':status': 200 });
    stream.end(large);
  });
  const unread = await client.stream('/');
  expect(await client.get(Pods, metadata)).toEqual({ metadata });
  expect((await text(unread)).length).toBe(large.length);
});
