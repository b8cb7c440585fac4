// Release 0.1.0 had the CNI plugin `portmap` write iptables rules for host ports. Nothing else would remove those of a
// pod that has run since then, and they would outlive it and keep its port from the next.
import { readFile } from 'node:fs/promises';
import { messageOf } from '@coracle/api';
import type { Log } from '@coracle/client';
import { runProgram } from '../../system/programs.ts';
import { cniConfigFile, replaceCniConfig } from '../cni.ts';

const iptables = (...args: string[]) => runProgram('iptables', ['-w', '-t', 'nat', ...args]);

/** Call it once the agent's own rules serve those pods. Open connections go on. */
export async function retirePortmap(cniConfDir: string, log: Log): Promise<void> {
  const text = await readFile(cniConfigFile(cniConfDir), 'utf8').catch(() => '');
  if (!text.includes('"portmap"')) return;
  await removeRules().catch((error) => log.warn({ error: messageOf(error) }, "cannot remove portmap's iptables rules"));
  const config: { plugins: { type: string }[] } = JSON.parse(text);
  await replaceCniConfig(cniConfDir, { ...config, plugins: config.plugins.filter(({ type }) => type !== 'portmap') });
}

/** Other CNI networks, such as Podman's, share the chain that leads to each sandbox's own. */
async function removeRules(): Promise<void> {
  const entries = (await iptables('-S')).split('\n').filter((line) => line.startsWith('-A CNI-HOSTPORT-DNAT '));
  const chains = new Set<string>();
  // From the last, so that the numbers of the others hold.
  for (const [index, entry] of [...entries.entries()].reverse()) {
    const chain = /name: \\"coracle\\" .* -j (CNI-DN-\w+)$/.exec(entry)?.[1];
    if (!chain) continue;
    await iptables('-D', 'CNI-HOSTPORT-DNAT', `${index + 1}`);
    chains.add(chain);
  }
  for (const chain of chains) for (const verb of ['-F', '-X']) await iptables(verb, chain);
}
