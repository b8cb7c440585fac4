// `npm run faults`. docs/fault-suite.md explains it.
import { Command, InvalidArgumentError } from 'commander';
import { hasOwnDisk, repeatOnOwnDisk } from './inject/disk.ts';
import { faultNames, storageFaultNames } from './inject/faults.ts';
import { describeResult } from './report.ts';
import { fullRun, runSeed, shortRun } from './run.ts';

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

function faultList(text: string): string[] {
  const unknown = text.split(',').find((name) => !faultNames.includes(name));
  if (unknown === undefined) return text.split(',');
  throw new InvalidArgumentError(`There is no fault "${unknown}". Choose from: ${faultNames.join(', ')}`);
}

const program = new Command('npm run faults --');

program
  .command('seeds', { isDefault: true })
  .description('run seeds, and stop at the first that fails')
  .option('--seed <number>', 'the first seed', wholeNumber, 1)
  .option('--seeds <count>', 'how many', wholeNumber, 1)
  .option('--faults <names>', 'only these, separated by commas', faultList)
  .option('--storage-only', 'only faults of etcd and the API servers, with no nodes or rollouts')
  .option('--short', 'make every fault a fifth as long')
  .option('--patience <seconds>', 'how long the cluster gets to converge', wholeNumber, fullRun.patienceMs / 1000)
  .action(async ({ seed: first, seeds, faults: named = faultNames, storageOnly, short, patience }) => {
    const faults = named.filter((name: string) => !storageOnly || storageFaultNames.includes(name));
    if (faults.length === 0) program.error('--storage-only leaves none of those faults.');
    if (!hasOwnDisk) process.exit(repeatOnOwnDisk());
    const options = { ...(short ? shortRun : fullRun), faults, storageOnly, patienceMs: patience * 1000 };
    for (let seed = first; seed < first + seeds && !process.exitCode; seed++) {
      const result = await runSeed(seed, options);
      console.log(describeResult(seed, result));
      if (result.violations.length > 0) process.exitCode = 1;
    }
  });

program
  .command('planted [bugs...]')
  .description('plant each bug in a scratch copy, and see its check catch it')
  .action(async (names: string[]) => {
    const { catchPlantedBugs } = await import('./planted/plant.ts');
    if (!(await catchPlantedBugs(names))) process.exitCode = 1;
  });

program
  .command('churn')
  .description("churn pods and watches, and see memory, open files and etcd's size level off")
  .option('--minutes <count>', 'for how long', wholeNumber, 20)
  .action(async ({ minutes }) => {
    const { churn } = await import('./churn/churn.ts');
    if (!(await churn(minutes))) process.exitCode = 1;
  });

await program.parseAsync();
