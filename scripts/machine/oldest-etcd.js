import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasProgram, root, run } from './prepare.js';

export const oldestEtcd = '3.3';

const prefix = join(root, `.cache/etcd-${oldestEtcd}`);
export const oldestEtcdFolder = join(prefix, 'bin');

export function installOldestEtcd() {
  if (existsSync(oldestEtcdFolder) || !hasProgram('micromamba')) return;
  console.log(`Installing etcd ${oldestEtcd} from conda-forge into ${prefix}`);
  run(['micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `etcd=${oldestEtcd}`]);
}
