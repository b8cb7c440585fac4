import { formatCidr, tryParseCidr } from '@coracle/api';
import { joining, LocalCluster, requireConfig } from '@coracle/cluster';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { terminalCaller } from '../terminal.ts';

interface TokenOptions extends FolderOptions {
  ttl: number;
  kubeconfig?: string;
  server?: string;
  clusterCidr: string;
  serviceClusterIpRange: string;
  loadBalancerRange?: string;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

function lifetime(text: string): number {
  const milliseconds = /^\d+[smh]$/.test(text) ? Number.parseInt(text, 10) * (UNIT_MS[text.slice(-1)] ?? 0) : 0;
  if (milliseconds <= 0 || milliseconds > 24 * 3_600_000)
    throw new InvalidArgumentError('Use a time from 1s to 24h, such as 15m.');
  return milliseconds;
}

function range(text: string): string {
  const cidr = tryParseCidr(text);
  if (!cidr) throw new InvalidArgumentError('It must be a range such as 10.96.0.0/16.');
  return formatCidr(cidr);
}

/** A local cluster knows its ranges. For any other they are options, with the defaults of `coracle certs`. */
function describeCluster(options: TokenOptions) {
  const { kubeconfig, clusterCidr: pods, serviceClusterIpRange: services, loadBalancerRange: loadBalancers } = options;
  if (kubeconfig) return { kubeconfig, ranges: { pods, services, loadBalancers } };
  const folder = folderOf(options);
  const cluster = new LocalCluster(folder, requireConfig(folder));
  return {
    kubeconfig: folder.kubeconfig,
    ranges: cluster.ranges,
    server: cluster.urls('apiserver', cluster.config.listen)[0],
  };
}

async function createToken(options: TokenOptions): Promise<void> {
  if (options.server && !(options.server.startsWith('https://') && URL.canParse(options.server))) {
    throw new Error(`--server must be an https:// URL, not "${options.server}".`);
  }
  const { kubeconfig, ranges, server } = describeCluster(options);
  const { pods, services, loadBalancers } = ranges;
  const [{ Client }, { createJoinToken }] = await Promise.all([import('@coracle/client'), joining()]);
  const client = await Client.fromKubeconfig({ kubeconfig });
  const facts = {
    server: options.server ?? server ?? client.connection.servers[0] ?? '',
    pods,
    services,
    loadBalancers,
  };
  console.log(`coracle join ${await createJoinToken(client, facts, options.ttl).finally(() => client.close())}`);
}

export function addJoinCommands(program: Command): void {
  program
    .command('token')
    .description('let another machine join')
    .command('create')
    .description('print the command with which a machine joins this cluster as a node')
    .addOption(folderOption())
    .addOption(
      new Option('--ttl <time>', 'how long the token is valid').argParser(lifetime).default(lifetime('15m'), '15m'),
    )
    .option('--server <url>', 'where the other machine reaches the API server')
    .optionsGroup('For a cluster that `up` did not start:')
    .option('--kubeconfig <file>', "its administrator's kubeconfig")
    .option('--cluster-cidr <cidr>', "the range of its pods' addresses", range, '10.244.0.0/16')
    .option('--service-cluster-ip-range <cidr>', "the range of its Services' addresses", range, '10.96.0.0/16')
    .option('--load-balancer-range <cidr>', "the range of its load balancers' addresses", range)
    .addHelpText('after', examples('coracle up --nodes 0 --listen 192.168.1.10', 'coracle token create --ttl 1h'))
    .action(createToken);

  program
    .command('join')
    .description('make this machine a node of a cluster on another')
    .argument('[token]', 'from `coracle token create`; leave it out to start the node again')
    .addOption(folderOption())
    .option('--name <name>', "the node's name (default: the machine's)")
    .option('--node-ip <address>', 'where other nodes reach this one (default: the address that reaches the server)')
    .addOption(new Option('--renew', 'what the renewal process runs').hideHelp())
    .addHelpText('after', examples('sudo coracle join coracle1.eyJzZXJ2… --name attic', 'sudo coracle down'))
    .action(
      async (
        token: string | undefined,
        options: FolderOptions & { name?: string; nodeIp?: string; renew?: boolean },
      ) => {
        const folder = folderOf({ dir: options.dir });
        const { join, renew } = await joining();
        if (options.renew) return console.log(String(await renew(folder)));
        const name = await join(folder, { token, name: options.name, address: options.nodeIp }, terminalCaller());
        console.log(`Node ${name} is ready. Stop it with: ${folder.command('down')}`);
      },
    );
}
