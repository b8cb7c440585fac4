import { join } from 'node:path';
import { type Cidr, cidrsOverlap, isDnsSubdomain, parseCidr, parseIpv4, tryParseCidr } from '@coracle/api';
import { ClusterError, writeComponentFolders } from '@coracle/cluster';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { examples, repeated, wholeNumber } from '../options.ts';

interface CertsOptions {
  apiserver?: [string, ...string[]];
  port: number;
  adminServer?: string;
  etcd?: string[];
  node?: { name: string; address: string }[];
  clusterCidr: Cidr;
  serviceClusterIpRange: Cidr;
}

function refuse(why: string): never {
  throw new InvalidArgumentError(why);
}

const host = (text: string) =>
  isDnsSubdomain(text) ? text : refuse('It must be a lower-case host name or an IPv4 address.');
const url = (text: string) =>
  text.startsWith('https://') && URL.canParse(text) ? text : refuse('It must be an https:// URL.');
const port = (text: string) =>
  wholeNumber(text) > 0 && Number(text) < 65_536 ? Number(text) : refuse('It must be a port.');

function node(text: string) {
  const [, name = '', address = ''] = /^(.*)=(.*)$/.exec(text) ?? [];
  const isValid = isDnsSubdomain(name) && parseIpv4(address) !== undefined;
  return isValid
    ? { name, address }
    : refuse('It must be a lower-case name and an IPv4 address, as in node-1=10.0.0.21.');
}

function rangeOption(name: string, description: string, fallback: string): Option {
  return new Option(`--${name} <cidr>`, description)
    .argParser((text) => tryParseCidr(text) ?? refuse(`It must be a range such as ${fallback}.`))
    .default(parseCidr(fallback), fallback);
}

export function addCertsCommand(program: Command): void {
  program
    .command('certs')
    .description('make the credentials for components that you start one at a time')
    .argument('<dir>', 'gets a folder for each component; authorities that are already there are kept')
    .option(
      '--apiserver <host>',
      'a name or address of the API server; repeatable, and components use the first (default: 127.0.0.1)',
      repeated(host),
    )
    .option('--port <port>', "the API server's port", port, 6443)
    .option('--admin-server <url>', 'where kubectl reaches the API server, if not where components do', url)
    .option('--etcd <host>', 'the name or address of an etcd member; repeatable (default: 127.0.0.1)', repeated(host))
    .option('--node <name=address>', 'a node; repeatable', repeated(node))
    .addOption(rangeOption('cluster-cidr', "the range of pods' addresses", '10.244.0.0/16'))
    .addOption(rangeOption('service-cluster-ip-range', "the range of Services' addresses", '10.96.0.0/16'))
    .addHelpText(
      'after',
      examples('coracle certs pki --apiserver 10.0.0.10 --node node-1=10.0.0.21 --node node-2=10.0.0.22'),
    )
    .action(async (dir: string, options: CertsOptions) => {
      if (cidrsOverlap(options.clusterCidr, options.serviceClusterIpRange)) {
        throw new ClusterError('--cluster-cidr and --service-cluster-ip-range overlap. Choose separate ranges.');
      }
      const folders = await writeComponentFolders(dir, {
        apiServerHosts: options.apiserver ?? ['127.0.0.1'],
        apiServerPort: options.port,
        adminServer: options.adminServer,
        etcdHosts: options.etcd ?? ['127.0.0.1'],
        nodes: options.node ?? [],
        clusterCidr: options.clusterCidr,
        serviceRange: options.serviceClusterIpRange,
      });
      for (const folder of folders) console.log(`Wrote ${join(dir, folder)}`);
    });
}
