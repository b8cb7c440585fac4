import { runIsolated } from './machine/isolated.js';
import { fail, isRoot, prepare } from './machine/prepare.js';

if (!isRoot) fail('The fault suite runs real nodes, which needs root. Use: sudo npm run faults');
prepare({ setpriv: 'util-linux' });
await runIsolated(['--import=tsx', 'test/faults/main.ts', ...process.argv.slice(2)]);
