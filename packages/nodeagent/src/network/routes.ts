// Each node sends another node's pod range straight to that node, so nodes must share a network segment.
import { type Cidr, cidrContains, formatCidr, type Node, nodeInternalIp, parseIpv4, tryParseCidr } from '@coracle/api';
import { runProgram } from '../system/programs.ts';

/** Pod range to the address of the node that has it. */
export type Routes = Map<string, string>;

/** Marks the routes as this agent's, so that a restarted one knows which it may remove. */
const PROTOCOL = '167';

/** A range outside the cluster's is ignored: no Node object may redirect the machine's other traffic. */
export function wantedRoutes(nodes: readonly Node[], self: string, clusterRange: Cidr): Routes {
  const routes: Routes = new Map();
  for (const node of nodes) {
    const range = tryParseCidr(node.spec.podCIDR ?? '');
    const address = nodeInternalIp(node) ?? '';
    if (node.metadata.name === self || !range || parseIpv4(address) === undefined) continue;
    if (range.size < clusterRange.size && cidrContains(clusterRange, range.first))
      routes.set(formatCidr(range), address);
  }
  return routes;
}

export function routeCommands(present: Routes, wanted: Routes): string[] {
  const stale = [...present.keys()].filter((range) => !wanted.has(range));
  const missing = [...wanted].filter(([range, address]) => present.get(range) !== address);
  return [
    ...stale.map((range) => `route del ${range} proto ${PROTOCOL}`),
    ...missing.map(([range, address]) => `route replace ${range} via ${address} proto ${PROTOCOL}`),
  ];
}

export async function syncRoutes(wanted: Routes): Promise<void> {
  const listed: { dst: string; gateway: string }[] = JSON.parse(
    await runProgram('ip', ['-json', '-4', 'route', 'show', 'proto', PROTOCOL]),
  );
  const commands = routeCommands(new Map(listed.map(({ dst, gateway }) => [dst, gateway])), wanted);
  // -force goes on after a failure, so one unreachable node does not cut off the others.
  if (commands.length > 0) await runProgram('ip', ['-force', '-batch', '-'], { input: `${commands.join('\n')}\n` });
}
