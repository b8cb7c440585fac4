// Keeps the kernel's rules for host ports in line with the runtime's sandboxes. The runtime remembers each one's ports,
// so an agent that restarts needs neither a record of its own nor the API server.
import { messageOf, parseIpv4 } from '@coracle/api';
import { backoff, type Environment, pause } from '@coracle/client';
import type { PortMapping } from '../../model/runtime-config.ts';
import { allowLoopbackTo } from '../kernel.ts';
import { deleteTable, loadTable, type Ruleset } from '../nftables.ts';
import { type UdpDestination, UdpFlows } from '../services/udp-flows.ts';
import { retirePortmap } from './portmap.ts';
import { hostPortRules, type MappedSandbox } from './ruleset.ts';

export interface SandboxReader {
  /** Nothing for a sandbox on the node's network. */
  sandboxAddress(id: string): Promise<string | undefined>;
  /** The sandboxes that are ready, oldest first. */
  listPortMappings(): Promise<{ id: string; ports: PortMapping[] }[]>;
}

interface Node {
  runtime: SandboxReader;
  dnsAddress: string;
  cniConfDir: string;
}

const TABLE = 'ip coracle-host-ports';
/** Reloading a firewall may delete every table, which would close the ports and open the node's loopback to their pods. */
const CHECK_MS = 10_000;

const udpPorts = ({ ports }: MappedSandbox) => ports.filter(({ protocol }) => protocol === 'UDP');

function udpDestinations(sandbox: MappedSandbox): UdpDestination[] {
  return udpPorts(sandbox).map(({ hostIp = '', hostPort }) => ({
    owner: sandbox.address,
    address: parseIpv4(hostIp) ? hostIp : undefined,
    port: hostPort,
  }));
}

export class HostPorts {
  readonly #environment: Pick<Environment, 'log' | 'signal'>;
  readonly #node: Node;
  readonly #flows: UdpFlows;
  /** By ID, oldest first. Unknown until the runtime has been asked. */
  #sandboxes: ReadonlyMap<string, MappedSandbox> | undefined;
  /** What the kernel has, if that is known. */
  #present: Ruleset | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #nextCheck: NodeJS.Timeout | undefined;

  constructor(environment: Pick<Environment, 'log' | 'signal'>, node: Node) {
    this.#environment = environment;
    this.#node = node;
    this.#flows = new UdpFlows(environment);
  }

  /** Replaces whatever rules an earlier agent left. Resolves once that is done, or the signal aborts. */
  async takeOver(): Promise<void> {
    const { log, signal } = this.#environment;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        return await this.#inTurn(async (sandboxes) => {
          await this.#load(sandboxes);
          for (const { address } of sandboxes.values()) await allowLoopbackTo(address);
          await retirePortmap(this.#node.cniConfDir, log);
        });
      } catch (error) {
        log[failures % 60 === 30 ? 'warn' : 'debug']({ error: messageOf(error) }, 'cannot load host ports; retrying');
        await pause(backoff(failures / 4, 20, 1000), signal);
      }
    }
  }

  /** Comes before each of the sandbox's containers. Rejects if the ports cannot be served. */
  async open(id: string, ports: readonly PortMapping[]): Promise<void> {
    const address = ports.length > 0 && (await this.#node.runtime.sandboxAddress(id));
    if (!address) return;
    await this.#inTurn(async (sandboxes) => {
      const sandbox = { address, ports };
      await this.#load(new Map(sandboxes).set(id, sandbox));
      // A client that was sending already would go on reaching the node itself, or the port's last pod.
      const filters = sandboxes.has(id) ? [] : udpPorts(sandbox).map(({ hostPort }) => `--orig-port-dst ${hostPort}`);
      this.#flows.forget(address, filters);
      await allowLoopbackTo(address);
    }).catch((cause) => {
      throw new Error(`its host ports cannot be served: ${messageOf(cause)}`, { cause });
    });
  }

  /** Comes before the sandbox gives its address back, so that the next pod there gets none of its traffic. */
  close(id: string): Promise<void> {
    return this.#inTurn(async (sandboxes) => {
      const sandbox = sandboxes.get(id);
      if (!sandbox) return;
      await this.#load(new Map([...sandboxes].filter(([other]) => other !== id)));
      if (udpPorts(sandbox).length > 0) this.#flows.forget(sandbox.address, [`--dst-nat ${sandbox.address}`]);
    });
  }

  #inTurn(change: (sandboxes: ReadonlyMap<string, MappedSandbox>) => Promise<void>): Promise<void> {
    const turn = this.#lastTurn.then(async () => {
      this.#sandboxes ??= await this.#findSandboxes();
      await change(this.#sandboxes);
    });
    this.#lastTurn = Promise.allSettled([turn]);
    return turn;
  }

  #check(): void {
    const { log, signal } = this.#environment;
    if (signal.aborted) return;
    this.#inTurn((sandboxes) => this.#load(sandboxes)).catch((error) =>
      log.warn({ error: messageOf(error) }, 'cannot load host ports'),
    );
  }

  async #findSandboxes(): Promise<Map<string, MappedSandbox>> {
    const { runtime } = this.#node;
    const sandboxes = new Map<string, MappedSandbox>();
    for (const { id, ports } of await runtime.listPortMappings()) {
      const address = ports.length > 0 && (await runtime.sandboxAddress(id));
      if (address) sandboxes.set(id, { address, ports });
    }
    return sandboxes;
  }

  /** With no host ports there is no table, and packets pay nothing. */
  async #load(sandboxes: ReadonlyMap<string, MappedSandbox>): Promise<void> {
    const wanted = sandboxes.size > 0 ? hostPortRules(sandboxes.values(), this.#node.dnsAddress) : undefined;
    const present = this.#present;
    this.#present = undefined;
    clearTimeout(this.#nextCheck);
    if (wanted) this.#nextCheck = setTimeout(() => this.#check(), CHECK_MS).unref();
    if (!wanted) await deleteTable(TABLE);
    else if (await loadTable(TABLE, 'ports', present, wanted))
      this.#flows.forgetMissed([...sandboxes.values()].flatMap(udpDestinations));
    this.#present = wanted;
    this.#sandboxes = sandboxes;
  }
}
