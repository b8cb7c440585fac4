import { messageOf } from '@coracle/api';
import type { Log } from '@coracle/client';
import { runProgram } from '../../programs.ts';
import { buildRuleset, type NodeNetwork, type Ruleset } from './ruleset.ts';
import type { ProxiedPort } from './service-ports.ts';
import { transaction } from './transaction.ts';
import { forgetUdpFlows, staleUdpFlows } from './udp-flows.ts';

/** Returns a function that brings the kernel's rules in line with these ports. Call it one at a time. */
export function createProxy(network: NodeNetwork, log: Log): (ports: ProxiedPort[]) => Promise<void> {
  let applied: Ruleset | undefined;
  let appliedPorts: ProxiedPort[] = [];

  return async (ports) => {
    const wanted = buildRuleset(network, ports);
    const commands = transaction(applied, wanted);
    // If this fails, someone may have changed the table, so the next attempt replaces it whole.
    applied = undefined;
    if (commands.length > 0) await runProgram('nft', ['-f', '-'], { input: `${commands.join('\n')}\n` });
    applied = wanted;

    for (const filter of staleUdpFlows(appliedPorts, ports)) {
      await forgetUdpFlows(filter).catch((error) => log.warn({ error: messageOf(error) }, 'stale UDP flows remain'));
    }
    appliedPorts = ports;
  };
}
