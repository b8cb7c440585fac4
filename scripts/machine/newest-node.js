import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasProgram, root, run } from './prepare.js';

export const newestLts = 26;

const prefix = join(root, `.cache/node-${newestLts}`);
export const newestNode = join(prefix, 'bin/node');

export function installNewestNode() {
  if (existsSync(newestNode) || !hasProgram('micromamba')) return;
  console.log(`Installing Node.js ${newestLts} from conda-forge into ${prefix}`);
  run(['micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `nodejs=${newestLts}`]);
}
