import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that holds `bin/coracle.js`, whether this code runs from its source or from a bundle. */
export function installationRoot(): string {
  for (let folder = dirname(fileURLToPath(import.meta.url)); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'bin/coracle.js'))) return folder;
  }
  throw new Error(`Found no bin/coracle.js above ${import.meta.url}. Install coracle again.`);
}

/** The command line that runs `coracle ARGS` on the present Node.js. */
export function coracleCommand(...args: string[]): [string, ...string[]] {
  return [process.execPath, join(installationRoot(), 'bin/coracle.js'), ...args];
}
