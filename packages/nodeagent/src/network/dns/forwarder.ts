// Names outside the cluster go to the machine's own resolvers, as bytes.

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect, isIPv6 } from 'node:net';
import { decodeText, messageOf } from '@coracle/api';
import type { Log } from '@coracle/client';
import { parseResolvConf } from '../../system/resolv-conf.ts';
import { frame, readFrames } from './framing.ts';
import type { Responder } from './responder.ts';

const MAX_IN_FLIGHT = 512;
const PATIENCE_MS = 2000;
const REREAD_MS = 5000;

/** `ownAddress` is never asked, which would be a loop. */
export function createForwarder(resolvConf: string, ownAddress: string, log: Log): Responder {
  let inFlight = 0;
  let known = { servers: Promise.resolve<string[]>([]), at: 0 };

  // A laptop's resolvers change as it moves between networks.
  function servers(): Promise<string[]> {
    if (Date.now() - known.at > REREAD_MS) known = { servers: readNameservers(resolvConf, log), at: Date.now() };
    return known.servers;
  }

  return async (message, transport) => {
    if (inFlight >= MAX_IN_FLIGHT) return undefined;
    inFlight++;
    try {
      for (const server of (await servers()).filter((each) => each !== ownAddress)) {
        const ask = transport === 'udp' ? askOverUdp : askOverTcp;
        const reply = await ask(server, message, AbortSignal.timeout(PATIENCE_MS)).catch((error) => {
          log.debug({ server, error: messageOf(error) }, 'a resolver did not answer');
        });
        if (reply) return reply;
      }
      return undefined;
    } finally {
      inFlight--;
    }
  };
}

async function readNameservers(path: string, log: Log): Promise<string[]> {
  try {
    return parseResolvConf(decodeText(await readFile(path))).servers.slice(0, 3);
  } catch (error) {
    log.warn({ error: messageOf(error) }, 'cannot read --resolv-conf, so names outside the cluster do not resolve');
    return [];
  }
}

/** A socket for each question gives each a random port, which makes a forged reply hard to aim. */
async function askOverUdp(server: string, message: Buffer, signal: AbortSignal): Promise<Buffer> {
  const socket = createSocket(isIPv6(server) ? 'udp6' : 'udp4');
  try {
    socket.connect(53, server);
    await once(socket, 'connect', { signal });
    socket.send(message);
    const [reply] = await once(socket, 'message', { signal });
    return reply;
  } finally {
    socket.close();
  }
}

async function askOverTcp(server: string, message: Buffer, signal: AbortSignal): Promise<Buffer | undefined> {
  const socket = connect({ host: server, port: 53, signal });
  socket.write(frame(message));
  for await (const reply of readFrames(socket)) return reply;
  return undefined;
}
