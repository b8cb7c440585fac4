import { runComponent } from '@coracle/component';
import { apiServerFlags } from './flags.ts';
import { runApiServer } from './server.ts';

export async function main(args: string[]): Promise<void> {
  const description = 'Serves the Kubernetes API from etcd.';
  await runComponent({ name: 'apiserver', description, flags: apiServerFlags, run: runApiServer }, args);
}
