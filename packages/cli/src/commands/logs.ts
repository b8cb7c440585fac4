import { createReadStream, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type DataFolder, logFile, loggedComponents } from '@coracle/cluster';
import type { Command } from 'commander';
import { formatLogLine } from '../log-line.ts';
import { examples, type FolderOptions, folderOf, folderOption, wholeNumber } from '../options.ts';
import { paint } from '../terminal.ts';

interface LogsFlags extends FolderOptions {
  follow?: boolean;
  tail?: number;
  json?: boolean;
}

/** `nodeagent` stands for every `nodeagent/NODE`, and likewise for replicas. */
function matchingComponents(folder: DataFolder, wanted: string): string[] {
  const known = loggedComponents(folder);
  const names = known.filter((name) => name === wanted || name.startsWith(`${wanted}/`));
  if (names.length > 0) return names;
  if (known.length === 0)
    throw new Error(`There are no logs in ${folder.root}. Start a cluster with: ${folder.command('up')}`);
  throw new Error(`There is no component "${wanted}". Choose from: ${known.join(', ')}`);
}

/** Each call gives the whole lines that were written since the last. */
function newLinesOf(file: string): () => Promise<string[]> {
  let offset = 0;
  return async () => {
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    // A log that shrank was rotated.
    if (size < offset) offset = 0;
    if (size === offset) return [];
    const bytes = Buffer.concat(await createReadStream(file, { start: offset }).toArray());
    const length = bytes.lastIndexOf('\n') + 1;
    offset += length;
    return bytes.toString('utf8', 0, length).split('\n').filter(Boolean);
  };
}

async function showLogs(component: string, options: LogsFlags): Promise<void> {
  const folder = folderOf(options);
  const logs = matchingComponents(folder, component).map((name) => ({ name, read: newLinesOf(logFile(folder, name)) }));
  for (let tail = options.tail; ; tail = undefined) {
    for (const { name, read } of logs) {
      const prefix = logs.length > 1 ? `${paint('bold', name)} ` : '';
      const lines = await read();
      for (const line of lines.slice(Math.max(0, lines.length - (tail ?? lines.length)))) {
        console.log(options.json ? line : prefix + formatLogLine(line));
      }
    }
    if (!options.follow) return;
    await sleep(200);
  }
}

export function addLogsCommand(program: Command): void {
  program
    .command('logs')
    .description("show a component's log")
    .argument('<component>', 'a name from `coracle status`')
    .addOption(folderOption())
    .option('-f, --follow', 'keep showing new lines')
    .option('--tail <lines>', 'start with only the last lines', wholeNumber)
    .option('--json', 'print the lines as the component wrote them')
    .addHelpText('after', examples('coracle logs scheduler', 'coracle logs nodeagent/node-1 --follow --tail 20'))
    .action(showLogs);
}
