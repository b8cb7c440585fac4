import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cidr, formatCidr } from '@coracle/api';

export const cniConfigFile = (folder: string) => join(folder, '10-coracle.conflist');

/** containerd reports its network as ready once this file is there. */
export async function writeCniConfig(folder: string, podRange: Cidr, mtu: number): Promise<void> {
  // Each pod gets a routed link and no bridge, so all its traffic passes the node's rules with no help from br_netfilter.
  const link = {
    type: 'ptp',
    mtu,
    // Leases under /run end with a reboot, as the pods that held them do.
    ipam: {
      type: 'host-local',
      dataDir: '/run/coracle/addresses',
      ranges: [[{ subnet: formatCidr(podRange) }]],
      routes: [{ dst: '0.0.0.0/0' }],
    },
  };
  await replaceCniConfig(folder, { cniVersion: '0.4.0', name: 'coracle', plugins: [link] });
}

export async function replaceCniConfig(folder: string, config: object): Promise<void> {
  const [path, text] = [cniConfigFile(folder), JSON.stringify(config, null, 2)];
  await mkdir(folder, { recursive: true });
  if ((await readFile(path, 'utf8').catch(() => '')) === text) return;
  await writeFile(`${path}.new`, text);
  await rename(`${path}.new`, path);
}
