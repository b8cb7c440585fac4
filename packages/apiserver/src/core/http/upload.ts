import type { IncomingMessage } from 'node:http';
import { BATCH_PATH, badRequest, MAX_BATCH_BYTES, tooLarge } from '@coracle/api';
import type { Attributes } from '@coracle/api/access';

const MAX_BODY_BYTES = 3 * 1024 * 1024;
const MAX_QUESTION_BYTES = 8 * 1024;
/** A connection's own buffers hold as much, so a body of this size needs no room. */
const SMALL_BODY_BYTES = 64 * 1024;
const ROOM_BYTES = 8 * 1024 * 1024;

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];
const SELF_REVIEW = /^selfsubject(access|rules)?reviews\.auth(entication|orization)\.k8s\.io$/;

/** Only the right to write to something lets a client send much. Every account may ask about itself. */
export function maxBodyBytes({ isResource, verb, resource, group, path }: Attributes): number {
  if (path === BATCH_PATH) return MAX_BATCH_BYTES;
  const isWrite = isResource && WRITES.includes(verb) && !SELF_REVIEW.test(`${resource}.${group}`);
  return isWrite ? MAX_BODY_BYTES : MAX_QUESTION_BYTES;
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return Number(headers['content-length']) > 0 || headers['transfer-encoding'] !== undefined;
}

/** A place in a user's room for large bodies. */
export interface Reservation {
  readonly granted: Promise<void>;
  /** Gives up the place, or the wait for it. */
  release(): void;
}

interface Claim {
  readonly bytes: number;
  grant(): void;
}

/** Bounds the bytes of one user's large bodies in memory. The rest wait unread, and so hold up nobody else. */
export class UploadRooms {
  /** By user, the oldest first. Those that fit have been granted. */
  readonly #claims = new Map<string, Set<Claim>>();

  reserve(user: string, bytes: number): Reservation {
    const claims = this.#claims.get(user) ?? new Set();
    this.#claims.set(user, claims);
    const claim = { bytes, grant() {} };
    const granted = new Promise<void>((resolve) => {
      claim.grant = resolve;
    });
    grantWhatFits(claims.add(claim));
    const release = () => {
      if (claims.delete(claim) && claims.size === 0) this.#claims.delete(user);
      grantWhatFits(claims);
    };
    return { granted, release };
  }
}

function grantWhatFits(claims: Set<Claim>): void {
  let taken = 0;
  for (const { bytes, grant } of claims) {
    taken += bytes;
    if (taken > ROOM_BYTES) return;
    grant();
  }
}

/** What comes after the limit is read and thrown away, so that the client gets to hear the refusal. */
export function readUpload(
  incoming: IncomingMessage,
  maxBytes: number,
  waitForRoom: (bytes: number) => Promise<void>,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const announced = Number(incoming.headers['content-length']);
    const chunks: Buffer[] = [];
    let bytes = 0;
    let hasRoom = false;
    const refuseSize = () => reject(tooLarge(`limit is ${maxBytes}`));
    const refuseBreak = () => reject(badRequest('the connection closed before the body was read'));
    if (announced > maxBytes) return refuseSize();
    if (incoming.destroyed || incoming.aborted) return refuseBreak();
    incoming.on('data', (chunk: Buffer) => {
      if (bytes > maxBytes) return;
      bytes += chunk.length;
      if (bytes > maxBytes) {
        chunks.length = 0;
        return refuseSize();
      }
      chunks.push(chunk);
      if (hasRoom || bytes <= SMALL_BODY_BYTES) return;
      hasRoom = true;
      incoming.pause();
      void waitForRoom(announced || maxBytes).then(() => incoming.resume());
    });
    incoming.on('end', () => {
      // Over HTTP/2, a body that was cut short ends too.
      if (incoming.aborted) refuseBreak();
      else resolve(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks.splice(0)));
    });
    incoming.on('close', () => incoming.readableEnded || refuseBreak());
  });
}
