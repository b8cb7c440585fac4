import { isPlainObject, messageOf, tryParseCidr } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';
import { FOLDER_FORMAT, NewerFormatError, NODE_NAME_PATTERN } from './config.ts';
import type { DataFolder } from './data-folder.ts';
import { readWithSpare, writeWithSpare } from './spare.ts';

/** What every node of a cluster must know about it. None of it is secret. */
export interface ClusterFacts {
  server: string;
  /** The cluster's authority: its certificate's DER, in base64url. */
  authority: string;
  pods: string;
  services: string;
  loadBalancers?: string;
}

/** The content of `node.json`, in the data folder of a machine that has joined a cluster elsewhere. */
export interface JoinedNode extends ClusterFacts {
  format: typeof FOLDER_FORMAT;
  name: string;
  address: string;
}

export type ClusterRanges = Pick<ClusterFacts, 'pods' | 'services' | 'loadBalancers'>;

export function rangesOfCluster({ pods, services, loadBalancers }: ClusterRanges): string[] {
  return [pods, services, ...(loadBalancers ? [loadBalancers] : [])];
}

function isClusterFacts(value: unknown): value is ClusterFacts & Record<string, unknown> {
  if (!isPlainObject(value)) return false;
  const isRange = (range: unknown) => typeof range === 'string' && tryParseCidr(range) !== undefined;
  const { server, authority, pods, services, loadBalancers = services } = value;
  return (
    String(server).startsWith('https://') &&
    URL.canParse(String(server)) &&
    typeof authority === 'string' &&
    [pods, services, loadBalancers].every(isRange)
  );
}

export interface Invitation extends ClusterFacts {
  /** A bootstrap token, `ID.SECRET`. */
  token: string;
}

const INVITATION_PREFIX = 'coracle1.';

/** One word that holds all that `join` needs. Since it names the authority, the server is verified from the start. */
export function encodeInvitation(invitation: Invitation): string {
  return INVITATION_PREFIX + Buffer.from(JSON.stringify(invitation)).toString('base64url');
}

export function decodeInvitation(text: string): Invitation {
  try {
    const value: unknown = JSON.parse(Buffer.from(text.trim().slice(INVITATION_PREFIX.length), 'base64url').toString());
    if (!text.trim().startsWith(INVITATION_PREFIX) || !isClusterFacts(value)) throw new Error('not an invitation');
    const { server, authority, pods, services, loadBalancers } = value;
    return { server, authority, pods, services, loadBalancers, token: String(value.token) };
  } catch {
    throw new ClusterError('That is not a whole token. Copy the full command that `coracle token create` prints.');
  }
}

export function parseJoinedNode(text: string): JoinedNode {
  const value = JSON.parse(text);
  if (value?.format > FOLDER_FORMAT)
    throw new NewerFormatError(`node.json has format ${value.format}, which is newer than this Coracle knows.`);
  if (!isClusterFacts(value) || !NODE_NAME_PATTERN.test(String(value.name)))
    throw new SyntaxError('a field is missing or wrong');
  return { ...value, format: FOLDER_FORMAT, name: String(value.name), address: String(value.address) };
}

export function readJoinedNode(folder: DataFolder): JoinedNode | undefined {
  const path = folder.path('node.json');
  try {
    return folder.isJoined ? readWithSpare(path, parseJoinedNode) : undefined;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ClusterError(
      `${path} cannot be read (${messageOf(error)}). Join again with a new token and the same --name, which keeps the node's volumes.`,
    );
  }
}

export function writeJoinedNode(folder: DataFolder, node: JoinedNode): void {
  writeWithSpare(folder.path('node.json'), node);
}
