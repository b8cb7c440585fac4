import { userKubeconfig } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption, repeated } from '../options.ts';

export function addUserCommand(program: Command): void {
  program
    .command('user')
    .description('make credentials, to try RBAC')
    .command('add <name>')
    .description('print a kubeconfig for a user, valid for a year; RBAC decides what the user may do')
    .addOption(folderOption())
    .option('--group <group>', 'a group that the user is in; repeatable', repeated(String))
    .addHelpText(
      'after',
      examples(
        'coracle user add alice --group developers > alice.kubeconfig',
        'kubectl create rolebinding developers --clusterrole view --group developers',
        'kubectl --kubeconfig alice.kubeconfig get pods',
      ),
    )
    .action(async (name: string, options: FolderOptions & { group?: string[] }) => {
      process.stdout.write(await userKubeconfig(folderOf(options), name, options.group));
    });
}
