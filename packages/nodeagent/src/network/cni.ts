import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cidr, formatCidr } from '@coracle/api';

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
  const hostPorts = { type: 'portmap', capabilities: { portMappings: true } };
  const text = JSON.stringify({ cniVersion: '0.4.0', name: 'coracle', plugins: [link, hostPorts] }, null, 2);

  const path = join(folder, '10-coracle.conflist');
  await mkdir(folder, { recursive: true });
  if ((await readFile(path, 'utf8').catch(() => '')) === text) return;
  await writeFile(`${path}.new`, text);
  await rename(`${path}.new`, path);
}
