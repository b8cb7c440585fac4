// No registry has the Ingress proxy's image. To "pull" it is to build it from this machine's HAProxy, which costs nothing
// until the first Ingress.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { INGRESS_IMAGE } from '@coracle/api';
import { execute } from '@coracle/component/programs';
import { runProgram } from '../../system/programs.ts';

export async function buildIngressImage(endpoint: string, isListed: () => Promise<unknown>, signal: AbortSignal) {
  const folder = await mkdtemp(join(tmpdir(), 'coracle-'));
  const archive = join(folder, 'image.tar');
  try {
    // In a process of its own, so that the agent never holds the image in memory.
    const [, coracle = ''] = process.argv;
    const command = [coracle, 'image', 'built-in', '--ingress', archive];
    const { failure } = await execute(process.execPath, command, { signal, timeoutMs: 120_000 });
    if (failure) throw new Error(failure.replace(/^error: /, ''));

    // CRI unpacks it for the first container, with whichever snapshotter it uses.
    const containerd = [`--address=${endpoint.replace(/^unix:\/\//, '')}`, '--namespace=k8s.io'];
    await runProgram('ctr', [...containerd, 'images', 'import', '--no-unpack', archive], { signal });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  // CRI learns of an imported image by an event.
  for (let attempt = 0; !(await isListed()); attempt++) {
    if (attempt === 200) throw new Error(`containerd has imported ${INGRESS_IMAGE}, but does not list it`);
    await sleep(50, undefined, { signal });
  }
}
