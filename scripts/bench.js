import { runIsolated } from './machine/isolated.js';
import { prepare } from './machine/prepare.js';

prepare({ nginx: 'nginx-light', setpriv: 'util-linux' });
await runIsolated(['--import=tsx', 'bench/main.ts', ...process.argv.slice(2)]);
