import { untilAborted } from '@coracle/client';
import { type ClientComponent, keepYoungHeapSmall, runClientComponent } from '@coracle/component';
import { agentFlags, sharedSettings } from './flags.ts';

/** `compiledCodeSaved` comes from bin/coracle.js. */
export function main(args: string[], compiledCodeSaved?: Promise<void>): Promise<void> {
  async function run(component: ClientComponent<typeof agentFlags>): Promise<void> {
    const { flags, connect, markReady, signal } = component;
    if (flags.simulated === undefined) {
      void compiledCodeSaved?.then(keepYoungHeapSmall);
      return (await import('./real/node.ts')).runRealNode(component);
    }
    const { startSimulatedNodes } = await import('./simulated/nodes.ts');
    await startSimulatedNodes(flags.simulated, sharedSettings(flags), connect);
    markReady();
    await untilAborted(signal);
  }

  const description = "Runs a node's pods through containerd, with their volumes, Service rules and DNS.";
  return runClientComponent(
    { name: 'nodeagent', description, flags: agentFlags, requestsAtOnce: 64, batchWrites: true, run },
    args,
  );
}
