import { untilAborted } from '@coracle/client';
import { type ClientComponent, runClientComponent } from '@coracle/component';
import { agentFlags, sharedSettings } from './flags.ts';

export function main(args: string[]): Promise<void> {
  const description = "Runs a node's pods through containerd, with their volumes, Service rules and DNS.";
  return runClientComponent({ name: 'nodeagent', description, flags: agentFlags, requestsAtOnce: 8, run }, args);
}

async function run(component: ClientComponent<typeof agentFlags>): Promise<void> {
  const { flags, connect, markReady, signal } = component;
  if (flags.simulated === undefined) return (await import('./real/node.ts')).runRealNode(component);

  const { startSimulatedNodes } = await import('./simulated/nodes.ts');
  await startSimulatedNodes(flags.simulated, sharedSettings(flags), connect);
  markReady();
  await untilAborted(signal);
}
