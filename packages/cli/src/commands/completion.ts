import { Argument, type Command } from 'commander';
import { examples } from '../options.ts';

interface CommandNode {
  /** The subcommands typed so far, such as `node add`. */
  path: string;
  subcommands: string[];
  flags: string[];
}

function placesOf(command: Command, path: string[] = []): CommandNode[] {
  const visible = command.createHelp().visibleCommands(command);
  const commands = command.commands.filter((each) => visible.includes(each));
  const subcommands = commands.map((each) => each.name());
  const choices = command.registeredArguments.flatMap((argument) => argument.argChoices ?? []);
  const flags = [...command.options.flatMap((option) => option.long ?? []), '--help'];
  const here = { path: path.join(' '), subcommands: [...subcommands, ...choices], flags };
  // The longest paths come first, because a shell takes the first pattern that matches.
  return [...commands.flatMap((each) => placesOf(each, [...path, each.name()])), here];
}

function bash(places: readonly CommandNode[]): string {
  const cases = places.map(
    ({ path, subcommands, flags }) =>
      `    '${path && `${path} `}'*) words='${subcommands.join(' ')}' flags='${flags.join(' ')}' ;;`,
  );
  return `_coracle() {
  local current=\${COMP_WORDS[COMP_CWORD]} typed='' words flags index
  for ((index = 1; index < COMP_CWORD; index++)); do typed+="\${COMP_WORDS[index]} "; done
  case $typed in
${cases.join('\n')}
  esac
  if [[ $current == -* ]]; then words=$flags; fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _coracle coracle`;
}

function zsh(places: readonly CommandNode[]): string {
  return `autoload -U +X bashcompinit && bashcompinit\n${bash(places)}`;
}

function fish(places: readonly CommandNode[]): string {
  const lines = places.flatMap(({ path, subcommands, flags }) => {
    const seen = path
      .split(' ')
      .map((word) => `__fish_seen_subcommand_from ${word}`)
      .join('; and ');
    const here = path ? seen : '__fish_use_subcommand';
    const unchosen = `${here}; and not __fish_seen_subcommand_from ${subcommands.join(' ')}`;
    return [
      ...(subcommands.length > 0 ? [`complete -c coracle -f -n '${unchosen}' -a '${subcommands.join(' ')}'`] : []),
      ...flags.map((flag) => `complete -c coracle -n '${here}' -l ${flag.slice(2)}`),
    ];
  });
  return lines.join('\n');
}

const shells = { bash, zsh, fish };

export function addCompletionCommand(program: Command): void {
  program
    .command('completion')
    .description('print a completion script for your shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(shells)))
    .addHelpText('after', examples('source <(coracle completion bash)', 'coracle completion fish | source'))
    .action((shell: keyof typeof shells) => console.log(shells[shell](placesOf(program))));
}
