import { runIsolated } from './machine/isolated.js';
import { prepare } from './machine/prepare.js';

prepare({ setpriv: 'util-linux' });
await runIsolated(['--import=tsx', 'test/differences/main.ts', ...process.argv.slice(2)]);
