// A component's flags are data, so that each folder declares its own. `clusterCidr` is given as
// `--cluster-cidr`, or as CORACLE_CLUSTER_CIDR in the environment.
import { messageOf } from '@coracle/api';
import { Command, Option } from 'commander';
import { type FlagType, flagTypes } from './flag-types.ts';

export interface Flag<T> {
  type: FlagType<T>;
  description: string;
  fallback?: string;
  required?: boolean;
}

export type Flags = Record<string, Flag<unknown>>;
export type FlagValues<F extends Flags> = { [Name in keyof F]: F[Name] extends Flag<infer T> ? T : never };

/** A flag with a default, which is written as a user would type it. */
export function flag<T>(type: FlagType<T>, fallback: string, description: string): Flag<T> {
  return { type, description, fallback };
}

export function requiredFlag<T>(type: FlagType<T>, description: string): Flag<T> {
  return { type, description: `${description} (required)`, required: true };
}

export function optionalFlag<T>(type: FlagType<T>, description: string): Flag<T | undefined> {
  return { type, description };
}

/** Prints the help or the mistake and exits, unless every flag is in order. */
export function parseFlags<F extends Flags>(
  name: string,
  description: string,
  flags: F,
  args: string[],
): FlagValues<F> {
  const command = new Command(`coracle ${name}`).description(description);
  command.exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 2));
  const declared = Object.entries(flags).map(([key, { type, description, fallback, required }]) => {
    const words = key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    const variable = `CORACLE_${words.replaceAll('-', '_').toUpperCase()}`;
    const argument = type === flagTypes.boolean ? `[${type.placeholder}]` : `<${type.placeholder}>`;
    command.addOption(new Option(`--${words} ${argument}`, description).env(variable).default(fallback));
    return { key, type, required, words, variable };
  });

  const given = command.parse(args, { from: 'user' }).opts();
  const values = declared.map(({ key, type, required, words, variable }) => {
    if (given[key] === undefined)
      return [key, required ? command.error(`error: --${words} (or ${variable}) is required`) : undefined];
    try {
      return [key, type.parse(String(given[key]))];
    } catch (error) {
      const source = command.getOptionValueSource(key) === 'env' ? variable : `--${words}`;
      return command.error(`error: ${source}: ${messageOf(error)}`);
    }
  });
  return Object.fromEntries(values);
}
