import { messageOf, parseSelector } from '@coracle/api';
import type { Client } from '@coracle/client';
import { type Command, Option } from 'commander';
import { aimed } from '../explain/aim.ts';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { formatDiagnosis, formatReach, formatSurvey } from '../explain/diagnosis.ts';
import { examples, notEmpty } from '../options.ts';
import { paint, printable } from '../terminal.ts';

/** Scripts take 1 to mean "not healthy", so a failure of the command itself must differ. */
const OWN_FAILURE_EXIT_CODE = 2;

interface WhyOptions extends ConnectionOptions {
  json?: boolean;
  all?: boolean;
  allNamespaces?: boolean;
  selector?: string;
  to?: string;
  toNamespace?: string;
}

export function addWhyCommand(program: Command): void {
  withConnectionOptions(program.command('why'))
    .description('say how far an object has got, and what stops it')
    .argument('[kind/name]', 'an object of any kind, even one whose creation was refused; or the URL of an Ingress')
    .argument('[name]', 'the name, if the first argument is only the kind')
    .option('--all', 'list everything that is stuck in the namespace, by root cause')
    .addOption(new Option('-A, --all-namespaces', 'with --all: in the whole cluster').conflicts('namespace'))
    .option('-l, --selector <selector>', 'with --all: only objects with these labels', notEmpty)
    .addOption(
      new Option('--to <target[:port]>', 'say why the pod or workload cannot reach this Service, pod or host name')
        .argParser(notEmpty)
        .conflicts('all'),
    )
    .option('--to-namespace <namespace>', 'with --to KIND/NAME: its namespace (default: that of the source)', notEmpty)
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      '\nExits with 0 if it is healthy, 1 if it is not known to be, and 2 if there is no answer.\nWith --all, 1 means that something is stuck.',
    )
    .addHelpText(
      'after',
      examples(
        'coracle why deployment/web',
        'coracle why svc/web -n shop --json | jq .step',
        'coracle why --all -A',
        'coracle why deployment/web --to svc/db:5432',
        'coracle why http://shop.test/cart',
      ),
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : OWN_FAILURE_EXIT_CODE))
    .action(async (target: string | undefined, name: string | undefined, options: WhyOptions) => {
      try {
        if (options.all && target) throw new Error('--all takes no KIND/NAME; narrow it with -n or -l');
        if (options.all) return await listStuck(options);
        if (options.allNamespaces || options.selector) throw new Error('-A and -l need --all');
        if (!target) throw new Error('say what to explain, such as deployment/web, or give --all');
        if (options.toNamespace && !options.to) throw new Error('--to-namespace needs --to');
        const subject = name ? `${target}/${name}` : target;
        await (options.to || /^(http|ws)s?:\/\//i.test(target) ? explainPath : explainOne)(subject, options);
      } catch (error) {
        console.error(`${paint('red', 'error:', process.stderr)} ${printable(messageOf(error))}`);
        process.exitCode = OWN_FAILURE_EXIT_CODE;
      }
    });
}

function ask<T>(options: WhyOptions, question: (client: Client, namespace: string) => Promise<T>): Promise<T> {
  return withCluster(options, async (client, namespace, target) => aimed(await question(client, namespace), target));
}

async function explainOne(target: string, options: WhyOptions): Promise<void> {
  const { why } = await import('@coracle/journey');
  const diagnosis = await ask(options, (client, namespace) => why(client, target, namespace));
  console.log(options.json ? JSON.stringify(diagnosis, null, 2) : formatDiagnosis(diagnosis));
  process.exitCode = diagnosis.healthy ? 0 : 1;
}

/** Without `--to`, the source is a URL. */
async function explainPath(source: string, options: WhyOptions): Promise<void> {
  const { whyUnreachable, whyUrl } = await import('@coracle/journey');
  const { to: target, toNamespace: targetNamespace } = options;
  const reach = await ask(options, (client, namespace) =>
    target ? whyUnreachable(client, { source, namespace, target, targetNamespace }) : whyUrl(client, source, namespace),
  );
  console.log(options.json ? JSON.stringify(reach, null, 2) : formatReach(reach));
  process.exitCode = reach.healthy ? 0 : 1;
}

async function listStuck(options: WhyOptions): Promise<void> {
  const selector = options.selector === undefined ? undefined : parseSelector(options.selector);
  const { survey } = await import('@coracle/journey');
  const found = await ask(options, (client, namespace) =>
    survey(client, { namespace: options.allNamespaces ? '' : namespace, selector }),
  );
  console.log(options.json ? JSON.stringify(found, null, 2) : formatSurvey(found));
  process.exitCode = found.stuck ? 1 : 0;
}
