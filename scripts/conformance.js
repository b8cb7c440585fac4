import { runIsolated } from './machine/isolated.js';
import { fail, isRoot, prepare, run } from './machine/prepare.js';

if (!isRoot) fail('The conformance suite needs real nodes, and those need root. Use: sudo npm run conformance');
prepare({ setpriv: 'util-linux' });

const args = process.argv.slice(2);
const nodeArguments = ['--import=tsx', 'scripts/conformance/main.ts', ...args];
// Without images of their own, the nodes must reach the public registry.
if (args.some((word) => /^--images(=|$)/.test(word))) await runIsolated(nodeArguments);
else run([process.execPath, ...nodeArguments]);
