// The ports of the machine that the user names: those of `--publish` and `--registry`.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { messageOf } from '@coracle/api';
import type { ClusterConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import {
  formatListener,
  isPortNumber,
  listenersClash,
  type PublishedPort,
  parsePublish,
} from '../parts/folder/published-port.ts';
import { PUBLISHER_NAME, publishedPorts } from '../parts/publish/publisher.ts';
import { DEFAULT_REGISTRY_PORT, REGISTRY_NAME } from '../parts/registry.ts';
import { findProcess } from '../parts/supervisor/supervisor.ts';
import { ClusterError, hasCode } from '../system/cluster-error.ts';
import { reservePort } from '../system/ports.ts';
import { registryPrograms, requirePrograms } from '../system/programs.ts';

const MAX_PUBLISHED_PORTS = 100;

export function planPublish(texts: readonly string[] = []): string[] | undefined {
  const unique = [...new Set(texts.map(parsePublish).map((each) => `${formatListener(each)}:${each.target}`))];
  if (unique.length > MAX_PUBLISHED_PORTS)
    throw new ClusterError(`A cluster publishes at most ${MAX_PUBLISHED_PORTS} ports, not ${unique.length}.`);
  return unique.length > 0 ? unique : undefined;
}

export function planRegistry(present: number | undefined, wanted: number | boolean | undefined): number | undefined {
  if (wanted === undefined) return present;
  if (typeof wanted === 'boolean') return wanted ? (present ?? DEFAULT_REGISTRY_PORT) : undefined;
  if (isPortNumber(wanted)) return wanted;
  throw new ClusterError(`--registry must be a whole number from 1 to 65535, not ${wanted}.`);
}

interface Claim extends PublishedPort {
  process: string;
  /** As the user would write it. */
  option: string;
  cure: string;
}

function claimsOf(config: ClusterConfig): Claim[] {
  const claims = publishedPorts(config).map((published) => ({
    ...published,
    process: PUBLISHER_NAME,
    option: `--publish ${formatListener(published)}:${published.target}`,
    cure: 'give another --publish, or --publish "" for none',
  }));
  const { registry: port } = config;
  if (!port) return claims;
  const cure = 'give another --registry PORT, or --no-registry';
  return [
    ...claims,
    { address: '127.0.0.1', port, target: port, process: REGISTRY_NAME, option: `--registry ${port}`, cure },
  ];
}

/** Refuses what could not work even if every port were free. */
export function checkMachinePorts(config: ClusterConfig): void {
  if (config.publish && config.nodes.length === 0) {
    throw new ClusterError('--publish needs a real node on this machine to forward to. Add one, or give --publish "".');
  }
  if (config.registry && config.listen) {
    throw new ClusterError("--registry cannot go with --listen: machines that join do not reach this one's loopback.");
  }
  if (config.registry) requirePrograms(registryPrograms);
  const claims = claimsOf(config);
  for (const [index, claim] of claims.entries()) {
    const rival = claims.slice(0, index).find((earlier) => listenersClash(earlier, claim))?.option;
    const other = claim.port === config.fixedPort ? `--port ${claim.port}` : rival;
    if (other) throw new ClusterError(`${other} and ${claim.option} both need port ${claim.port}.`);
  }
}

async function whyUnusable({ address, port }: Claim): Promise<string | undefined> {
  const server = createServer();
  try {
    await once(server.listen({ host: address, port, ipv6Only: true }), 'listening');
    server.close();
    return undefined;
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE')) return `port ${port} is already in use. Stop what listens there`;
    if (hasCode(error, 'EACCES')) return `port ${port} is for root only. Use sudo`;
    if (hasCode(error, 'EADDRNOTAVAIL', 'EAFNOSUPPORT')) return `this machine has no address ${address}. Add it`;
    return `${messageOf(error)}. Correct that`;
  }
}

/** Throws unless each port is free, or the cluster's own already. No other listener then picks one of them. */
export async function claimMachinePorts(folder: DataFolder, present: ClusterConfig, wanted: ClusterConfig) {
  const held = claimsOf(present).filter(({ process }) => findProcess(folder, process)?.pid);
  for (const claim of claimsOf(wanted)) {
    await reservePort(claim.port);
    if (held.some((each) => each.process === claim.process && listenersClash(each, claim))) continue;
    const [owner] = Object.entries(present.ports).find(([, port]) => port === claim.port) ?? [];
    if (owner)
      throw new ClusterError(`Cannot have ${claim.option}: the cluster's ${owner} has that port. Choose another.`);
    const fault = await whyUnusable(claim);
    if (fault) throw new ClusterError(`Cannot have ${claim.option}: ${fault}, or ${claim.cure}.`);
  }
}
