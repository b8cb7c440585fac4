import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { hasCode } from '../../system/cluster-error.ts';

/**
 * Makes `folder` a stand-in for the user's home, for an operator that ignores $KUBECONFIG and would otherwise act on the
 * user's own cluster. Its `.kube/config` is `kubeconfig`. All else leads to the real home, where `go run` has its caches.
 */
export function makeHome(folder: string, kubeconfig: string, realHome = homedir()): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, '.kube'), { recursive: true, mode: 0o700 });
  symlinkSync(kubeconfig, join(folder, '.kube', 'config'));
  for (const name of entriesOf(realHome)) {
    if (name !== '.kube') symlinkSync(resolve(realHome, name), join(folder, name));
  }
}

/** In a container, a user may have no home, or another's. */
function entriesOf(home: string): string[] {
  try {
    return readdirSync(home);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES')) return [];
    throw error;
  }
}
