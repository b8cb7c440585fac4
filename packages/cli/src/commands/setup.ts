import { setUpMachine } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples } from '../options.ts';

export function addSetupCommand(program: Command): void {
  program
    .command('setup')
    .description('install the programs that a local cluster needs and this machine lacks')
    .addHelpText(
      'after',
      '\nOn Debian and Ubuntu it runs apt-get, through sudo if it must. Elsewhere it says what to run.',
    )
    .addHelpText('after', examples('coracle setup'))
    .action(() => {
      console.log(setUpMachine().length > 0 ? 'All the programs are installed.' : 'Nothing is missing.');
    });
}
