// Every container runtime speaks SPDY, but only recent ones the WebSocket protocols that kubectl prefers. So, as in
// Kubernetes, the API server speaks those itself, and SPDY to the node.
// Upstream's counterparts are streamtranslator.go and streamtunnel.go in k8s.io/apiserver/pkg/util/proxy.
import type { Socket } from 'node:net';
import { internalError, stringifyJson } from '@coracle/api';
import type { WebSocket } from 'ws';
import type { ApiRequest } from '../../core/request/request.ts';
import { acceptWebSocket, sendMessage } from '../../core/request/websocket.ts';
import { isOn } from './options.ts';
import { closingFrame, dataFrames, openingFrame, readFrames } from './spdy.ts';

/** A message starts with its channel's place in this list. */
const CHANNELS = ['stdin', 'stdout', 'stderr', 'error', 'resize'] as const;
type Channel = (typeof CHANNELS)[number];
/** Followed by a channel, on which the client will send no more. */
const CLOSE = 255;
/** As in Kubernetes. Some clients send a whole file as one message. */
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const MAX_STATUS_PARTS = 16;
const HEARTBEAT_MS = 5000;
/** For the node to take the last input of a client that has gone. */
const LINGER_MS = 10_000;

/** Port-forward: the client speaks SPDY, and the messages only carry its bytes. */
export async function tunnel(request: ApiRequest, protocol: string, node: Socket): Promise<void> {
  const client = join(request, protocol, node);
  client.on('message', (message: Buffer) => sendToNode(node, [message], client));
  try {
    for await (const chunk of node) await sendMessage(client, chunk);
  } catch {
    // Either side hanging up is how a tunnel ends.
  }
  leave(client);
}

/** Exec and attach: each channel of the WebSocket is a stream of SPDY. */
export async function translateChannels(request: ApiRequest, protocol: string, node: Socket): Promise<void> {
  const client = join(request, protocol, node);
  const open = openChannels(request.query);
  const streamOf = (channel: Channel) => 2 * open.indexOf(channel) + 1;
  const send = (channel: Channel, data: Buffer) =>
    sendMessage(client, Buffer.concat([Buffer.of(CHANNELS.indexOf(channel)), data]));

  // The runtime drops what arrives on a stream before it has replied to it.
  client.pause();
  const unanswered = new Set(open.map(streamOf));
  for (const channel of open) node.write(openingFrame(streamOf(channel), { streamtype: channel }));
  const inputs = new Set<Channel | undefined>(open.filter((channel) => channel === 'stdin' || channel === 'resize'));
  client.on('message', (message: Buffer) => {
    const isClosing = message[0] === CLOSE;
    const channel = CHANNELS[message[isClosing ? 1 : 0] ?? CLOSE];
    if (!channel || !inputs.has(channel)) return;
    if (isClosing) inputs.delete(channel);
    const stream = streamOf(channel);
    sendToNode(node, isClosing ? [closingFrame(stream)] : dataFrames(stream, message.subarray(1)), client);
  });
  // An empty message tells that the stream has begun.
  void send(open.find((channel) => channel === 'stdout' || channel === 'stderr') ?? 'error', Buffer.alloc(0));

  const status: Buffer[] = [];
  try {
    for await (const frame of readFrames(node)) {
      if (frame.type === 'goodbye') break;
      if (frame.type === 'ping') node.write(frame.bytes);
      if (frame.type === 'reply' && unanswered.delete(frame.stream) && unanswered.size === 0) client.resume();
      if (frame.type !== 'data') continue;
      const channel = open[(frame.stream - 1) / 2];
      if (channel === 'stdout' || channel === 'stderr') await send(channel, frame.data);
      else if (channel === 'error' && status.length < MAX_STATUS_PARTS) status.push(frame.data);
    }
  } catch {
    // A broken connection matters only if the status is missing.
  }
  // Clients expect the status as one message, and would take its absence for a success.
  const lost = internalError('the connection to the node ended before the command did').status;
  await send('error', status.length > 0 ? Buffer.concat(status) : Buffer.from(stringifyJson(lost)));
  leave(client);
}

/** The runtime starts once exactly these streams are open. A terminal has one output. */
function openChannels(query: URLSearchParams): Channel[] {
  const isTerminal = isOn(query, 'tty');
  return CHANNELS.filter((channel) => {
    if (channel === 'resize') return isTerminal;
    return channel === 'error' || (isOn(query, channel) && !(channel === 'stderr' && isTerminal));
  });
}

/** Accepts the WebSocket, and ties the connection to the node to it. */
function join(request: ApiRequest, protocol: string, node: Socket): WebSocket {
  node.setTimeout(0).setNoDelay().setKeepAlive(true, 30_000);
  node.on('error', () => node.destroy());
  try {
    const client = acceptWebSocket(request, protocol, MAX_MESSAGE_BYTES);
    node.on('drain', () => client.resume());
    // While the node takes no input, the client's pings are not read, and neither is its departure. A pong tells it
    // that the stream is alive, and fails if it has gone.
    const heartbeat = setInterval(() => client.isPaused && client.bufferedAmount === 0 && client.pong(), HEARTBEAT_MS);
    return client.once('close', () => {
      clearInterval(heartbeat);
      node.setTimeout(LINGER_MS, () => node.destroy()).destroySoon();
    });
  } catch (error) {
    node.destroy();
    throw error;
  }
}

function sendToNode(node: Socket, pieces: Iterable<Buffer>, client: WebSocket): void {
  if (!node.writable) return;
  for (const piece of pieces) if (!node.write(piece)) client.pause();
}

function leave(client: WebSocket): void {
  // Its answer to the goodbye may be behind input that nobody wants any more.
  client.resume();
  client.close(1000);
}
