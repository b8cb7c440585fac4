import { examine, type Finding } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption, wholeNumber } from '../options.ts';
import { paint } from '../terminal.ts';

const COLORS = { ok: 'green', warning: 'yellow', problem: 'red' } as const;
const indent = `\n${' '.repeat(20)}`;

function describe({ check, level, message, cure }: Finding): string {
  const text = [...message.split('\n'), ...(cure ? [`cure: ${cure}`] : [])].join(indent);
  return `${paint(COLORS[level], level.padEnd(9))}${check.padEnd(11)}${text}`;
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check that this machine can run a cluster, and name the cure if not')
    .addOption(folderOption())
    .option('--port <port>', 'a port that you mean to give to `up`', wholeNumber)
    .addHelpText('after', examples('sudo coracle doctor', 'coracle doctor --port 6443'))
    .action(async (options: FolderOptions & { port?: number }) => {
      const findings = await examine(folderOf(options), options.port);
      console.log(findings.map(describe).join('\n'));
      if (findings.some(({ level }) => level === 'problem')) process.exitCode = 1;
    });
}
