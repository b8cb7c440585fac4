import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasProgram, root, run } from './prepare.js';

const prefix = join(root, '.cache/actionlint');
export const actionlint = join(prefix, 'bin/actionlint');

export function installActionlint() {
  if (existsSync(actionlint) || !hasProgram('micromamba')) return;
  console.log(`Installing actionlint and ShellCheck from conda-forge into ${prefix}`);
  run(['micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'actionlint', 'shellcheck']);
}
