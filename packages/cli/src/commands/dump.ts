import { shellWord } from '@coracle/cluster';
import { type Command, Option } from 'commander';
import { duration, examples, type FolderOptions, folderOf, folderOption, notEmpty } from '../options.ts';
import { paint, printable } from '../terminal.ts';

const MAX_GAPS_SHOWN = 5;

export function addDumpCommand(program: Command): void {
  program
    .command('dump')
    .description("write logs, objects, Events and `why --all` to a folder, without Secrets' content or keys")
    .argument('<folder>', 'where to; in one that is not empty, the dump gets a new folder of its own', notEmpty)
    .addOption(folderOption())
    .addOption(
      new Option('--timeout <duration>', 'stop asking the API server after this long')
        .argParser(duration)
        .default(180_000, '3m'),
    )
    .addHelpText(
      'after',
      '\nIt gives what it can of a cluster that is broken or stopped, and lists the rest as missing.',
    )
    .addHelpText('after', examples('coracle dump cluster-dump', 'make e2e || coracle dump artifacts/cluster'))
    .action(async (path: string, options: FolderOptions & { timeout: number }) => {
      const { dump } = await import('../dump/dump.ts');
      const { root, gaps } = await dump(folderOf(options), path, options.timeout);
      for (const gap of gaps.slice(0, MAX_GAPS_SHOWN))
        console.error(`${paint('yellow', 'missing:', process.stderr)} ${printable(gap)}`);
      console.log(`Wrote ${shellWord(root)}.${gaps.length > 0 ? ' Its missing.txt lists what it lacks.' : ''}`);
    });
}
