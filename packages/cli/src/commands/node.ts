import { addNode, removeNode, setNodePower } from '@coracle/cluster';
import { type Command, InvalidArgumentError } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { LABEL, TAINT } from '../up-values.ts';

interface AddOptions extends FolderOptions {
  label?: string[];
  taint?: string[];
}

/** Parses an option that is repeated, or holds several values with commas between them. */
function listOf(pattern: RegExp, advice: string) {
  return (text: string, earlier: string[] = []) => {
    const items = text.split(',');
    if (!items.every((item) => pattern.test(item))) throw new InvalidArgumentError(advice);
    return [...earlier, ...items];
  };
}

const labels = listOf(LABEL, 'Use KEY=VALUE, such as disk=ssd.');
const taints = listOf(TAINT, 'Use KEY[=VALUE]:EFFECT, where EFFECT is NoSchedule, PreferNoSchedule or NoExecute.');

export function addNodeCommand(program: Command): void {
  const node = program
    .command('node')
    .description('add, stop, start or remove a node of a running cluster')
    .addHelpText(
      'after',
      examples('coracle node add gpu --label gpu=yes --taint gpu=yes:NoSchedule', 'coracle node stop node-2'),
    );
  const subcommand = (usage: string, description: string) =>
    node.command(usage).description(description).addOption(folderOption());

  subcommand('add [name]', 'add a node, and wait until it is ready')
    .option('--label <key=value>', 'a label; repeatable', labels)
    .option('--taint <key=value:effect>', 'a taint; repeatable', taints)
    .action(async (name: string | undefined, options: AddOptions) => {
      const added = await addNode(folderOf(options), { name, labels: options.label, taints: options.taint });
      console.log(`Node ${added} is ready.`);
    });
  subcommand('stop <name>', "cut a node's power: its agent and containers die at once").action(
    async (name: string, options: FolderOptions) => {
      await setNodePower(folderOf(options), name, 'off');
      console.log(`Node ${name} has lost its power.`);
    },
  );
  subcommand('start <name>', 'start a stopped node').action(async (name: string, options: FolderOptions) => {
    await setNodePower(folderOf(options), name, 'on');
    console.log(`Node ${name} is ready.`);
  });
  subcommand('remove <name>', 'stop a node and delete it, with its volumes').action(
    async (name: string, options: FolderOptions) => {
      await removeNode(folderOf(options), name);
      console.log(`Node ${name} is removed.`);
    },
  );
}
