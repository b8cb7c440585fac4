import { fileURLToPath } from 'node:url';
import { checkLayers } from './check.ts';
import { layers } from './layers.ts';

const problems = checkLayers(fileURLToPath(new URL('../../packages', import.meta.url)), layers);
for (const problem of problems) console.error(`packages/${problem}`);
if (problems.length > 0) {
  console.error('\nMove what both need into an earlier folder, or change the order in scripts/layers/layers.ts.');
  process.exitCode = 1;
}
