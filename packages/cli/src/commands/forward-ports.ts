import { readFileSync } from 'node:fs';
import { parsePublish, portForwarder } from '@coracle/cluster';
import type { Command } from 'commander';
import { repeated, wholeNumber } from '../options.ts';

interface ForwardFlags {
  controlPort: number;
  plan?: string;
  node?: string[];
  ingress: string;
}

/** In a container, Docker has brought each published port to its target's number already. */
function containerPorts(published: readonly string[]) {
  const targets = new Set(published.map((text) => parsePublish(text).target));
  return [...targets].map((target) => ({ address: '0.0.0.0', port: target, target }));
}

/** Not for users: `up --publish` and docker-compose.yml run it. */
export function addForwardPortsCommand(program: Command): void {
  program
    .command('forward-ports', { hidden: true })
    .description('carry the connections of published ports into a cluster')
    .argument('[published...]', 'the ports that Docker publishes for this container, as [ADDRESS:]PORT:TARGET')
    .requiredOption('--control-port <port>', 'where to answer health checks, on loopback', wholeNumber)
    .option('--plan <file>', 'read the ports, the nodes and the Ingress from this file instead')
    .option('--node <address>', "a node's address; repeatable", repeated(String))
    .option('--ingress <host>', "the Ingress proxy's address", 'coracle-ingress.kube-system.svc.cluster.local.')
    .action(async (published: string[], { controlPort, plan, node: nodes = [], ingress }: ForwardFlags) => {
      if (!plan && published.length === 0) throw new Error('Name the ports to forward, as [ADDRESS:]PORT:TARGET.');
      const { serveForwarder } = await portForwarder();
      const readPlan = () =>
        plan ? JSON.parse(readFileSync(plan, 'utf8')) : { ports: containerPorts(published), nodes, ingress };
      await serveForwarder(readPlan, controlPort);
    });
}
