import { runIsolated } from './machine/isolated.js';
import { prepare } from './machine/prepare.js';

prepare({ nginx: 'nginx-light', setpriv: 'util-linux' });
// The client shares the cores with what it measures, and with more room it collects less garbage.
await runIsolated([
  '--min-semi-space-size=64',
  '--max-semi-space-size=64',
  '--import=tsx',
  'bench/main.ts',
  ...process.argv.slice(2),
]);
