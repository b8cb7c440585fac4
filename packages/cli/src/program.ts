import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import { Command } from 'commander';
import { addClusterChoice } from './choice.ts';
import { addApplyCommand } from './commands/apply.ts';
import { addCertsCommand } from './commands/certs.ts';
import { addCompletionCommand } from './commands/completion.ts';
import { addCrashtestCommand } from './commands/crashtest.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addDownCommand } from './commands/down.ts';
import { addDumpCommand } from './commands/dump.ts';
import { addEnvtestCommand } from './commands/envtest.ts';
import { addForwardPortsCommand } from './commands/forward-ports.ts';
import { addHistoryCommand } from './commands/history.ts';
import { addImageCommand } from './commands/image.ts';
import { addJoinCommands } from './commands/join.ts';
import { addListCommand } from './commands/list.ts';
import { addLogsCommand } from './commands/logs.ts';
import { addNodeCommand } from './commands/node.ts';
import { addSetupCommand } from './commands/setup.ts';
import { addSnapshotCommand } from './commands/snapshot.ts';
import { addStatusCommand } from './commands/status.ts';
import { addTraceCommand } from './commands/trace.ts';
import { addTypesCommand } from './commands/types.ts';
import { addUiCommand } from './commands/ui.ts';
import { addUpCommand } from './commands/up.ts';
import { addUserCommand } from './commands/user.ts';
import { addVolumeCommand } from './commands/volume.ts';
import { addWhyCommand } from './commands/why.ts';
import { examples } from './options.ts';
import { packagedFile } from './packaged-file.ts';

/** In the order of `--help`. Each imports what is heavy inside its action, because every run loads them all. */
const commands = [
  addSetupCommand,
  addUpCommand,
  addDownCommand,
  addListCommand,
  addStatusCommand,
  addApplyCommand,
  addWhyCommand,
  addHistoryCommand,
  addTraceCommand,
  addUiCommand,
  addTypesCommand,
  addCrashtestCommand,
  addImageCommand,
  addNodeCommand,
  addVolumeCommand,
  addUserCommand,
  addJoinCommands,
  addCertsCommand,
  addSnapshotCommand,
  addLogsCommand,
  addEnvtestCommand,
  addDumpCommand,
  addDoctorCommand,
  addCompletionCommand,
  addForwardPortsCommand,
];

/** bin/coracle.js starts these from their own bundles. They are declared here for `--help` and completion. */
const COMPONENTS = {
  apiserver: 'run the API server in the foreground',
  'controller-manager': 'run the controllers in the foreground',
  scheduler: 'run the scheduler in the foreground',
  nodeagent: "run a node's agent in the foreground",
};

export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(join(installationRoot(), 'package.json'), 'utf8'));
  const program = new Command('coracle')
    .description('A small, real Kubernetes.')
    .version(version)
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText(
      'after',
      examples(
        'coracle up',
        `coracle apply -f ${packagedFile('examples', 'hello.yaml')}`,
        'coracle why deployment/hello',
        'coracle down',
      ),
    )
    .addHelpText('after', `\nThe manual begins at ${packagedFile('README.md')}`);
  for (const add of commands) add(program);
  addClusterChoice(program);
  for (const [name, description] of Object.entries(COMPONENTS)) {
    program
      .command(name)
      .description(description)
      .helpGroup('Components (each has its own --help):')
      .configureHelp({ formatHelp: () => `Run \`coracle ${name} --help\` for its flags.\n` });
  }
  return program;
}
