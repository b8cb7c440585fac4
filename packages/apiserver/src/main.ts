import { limitInlining, runComponent } from '@coracle/component';
import type { Checks } from './features/health/checks.ts';
import { apiServerFlags } from './flags.ts';
import { runApiServer } from './server.ts';

/** `companions` are the health checks of what else runs in this process, which only `coracle envtest` has. */
export async function main(args: string[], compiledCodeSaved?: Promise<void>, companions?: Checks): Promise<void> {
  void compiledCodeSaved?.then(limitInlining);
  const description = 'Serves the Kubernetes API from etcd.';
  await runComponent(
    { name: 'apiserver', description, flags: apiServerFlags, run: (component) => runApiServer(component, companions) },
    args,
  );
}
