// A client certificate proves an identity in the TLS handshake. Administrators, components and nodes use one, because
// checking it takes only the cluster's authority and nothing that is stored in the cluster.
// Upstream's counterpart is k8s.io/apiserver/pkg/authentication/request/x509.
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { asAuthenticated } from '@coracle/api/access';
import type { Authentication } from './credentials.ts';

interface Peer {
  readonly outcome: Authentication | undefined;
  readonly expiresAt: number;
}

const peers = new WeakMap<Socket, Peer>();

/** TLS has checked the chain. The common name is the user and each organization a group. Undefined if none was sent. */
export function verifyClientCertificate(socket: Socket, now: number): Authentication | undefined {
  let peer = peers.get(socket);
  if (!peer) {
    peer = readPeer(socket);
    peers.set(socket, peer);
  }
  // A connection, or a resumed session, can outlive the certificate.
  return now > peer.expiresAt ? { refusal: 'the client certificate has expired' } : peer.outcome;
}

function readPeer(socket: Socket): Peer {
  const certificate = socket instanceof TLSSocket ? socket.getPeerCertificate() : undefined;
  if (!(socket instanceof TLSSocket && certificate?.raw)) {
    return { outcome: undefined, expiresAt: Number.POSITIVE_INFINITY };
  }
  const expiresAt = Date.parse(certificate.valid_to);
  if (!socket.authorized) {
    return { outcome: { refusal: `the client certificate is not trusted: ${socket.authorizationError}` }, expiresAt };
  }
  // A part that a subject repeats arrives as a list.
  const username = [certificate.subject?.CN ?? []].flat().at(-1);
  if (!username) return { outcome: { refusal: 'the client certificate has no common name' }, expiresAt };
  const groups = [certificate.subject.O ?? []].flat();
  const fingerprint = certificate.fingerprint256.replaceAll(':', '').toLowerCase();
  const extra = { 'authentication.kubernetes.io/credential-id': [`X509SHA256=${fingerprint}`] };
  return { outcome: { user: asAuthenticated({ username, groups, extra }) }, expiresAt };
}
