import { join } from 'node:path';
import { installationRoot, shellWord } from '@coracle/cluster';

/** A file that comes with Coracle, as the user can type it in any folder. */
export function packagedFile(...names: string[]): string {
  return shellWord(join(installationRoot(), ...names));
}
