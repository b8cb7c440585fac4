// A table of the kernel's packet filter, as data, and how to get it there.
import { runProgram } from '../system/programs.ts';

export interface Ruleset {
  chains: Map<string, { hook?: string; rules: string[] }>;
  /** Sets and maps. An element of a set has no value. */
  collections: Map<string, { keyword: 'set' | 'map'; declaration: string; elements: Map<string, string> }>;
}

/** Runs nft on these commands, and rejects with its words if it refuses them. */
export type Nft = (args: string[], commands: string[]) => Promise<unknown>;

export const runNft: Nft = (args, commands) =>
  runProgram('nft', args, { input: `${commands.join('\n')}\n`, timeoutMs: 60_000 + commands.length });

const nothing: Ruleset = { chains: new Map(), collections: new Map() };

/**
 * The nft commands that turn `present` into `wanted`; the kernel applies all or none. With nothing known
 * to be present, they replace the table. Nothing may be used before it is added, or deleted while in use.
 */
export function transaction(present: Ruleset | undefined, wanted: Ruleset, table = 'ip coracle'): string[] {
  const before = present ?? nothing;
  const commands = present ? [] : [`add table ${table}`, `delete table ${table}`, `add table ${table}`];

  for (const [name, { keyword, declaration }] of wanted.collections) {
    if (!before.collections.has(name)) commands.push(`add ${keyword} ${table} ${name} { ${declaration} }`);
  }
  for (const [name, { hook }] of wanted.chains) {
    if (!before.chains.has(name)) commands.push(`add chain ${table} ${name}${hook ? ` { ${hook} }` : ''}`);
  }

  for (const [name, { rules }] of wanted.chains) {
    const old = before.chains.get(name)?.rules;
    if (old === rules || (old?.length === rules.length && old.every((rule, i) => rule === rules[i]))) continue;
    if (old) commands.push(`flush chain ${table} ${name}`);
    for (const rule of rules) commands.push(`add rule ${table} ${name} ${rule}`);
  }
  for (const [name, { elements }] of wanted.collections) {
    const old = before.collections.get(name)?.elements ?? new Map<string, string>();
    for (const [key, value] of old) {
      if (elements.get(key) !== value) commands.push(`delete element ${table} ${name} { ${key} }`);
    }
    for (const [key, value] of elements) {
      if (old.get(key) !== value) commands.push(`add element ${table} ${name} { ${key}${value && ` : ${value}`} }`);
    }
  }

  const staleChains = [...before.chains.keys()].filter((name) => !wanted.chains.has(name));
  for (const verb of ['flush', 'delete'])
    for (const name of staleChains) commands.push(`${verb} chain ${table} ${name}`);
  for (const [name, { keyword }] of before.collections) {
    if (!wanted.collections.has(name)) commands.push(`delete ${keyword} ${table} ${name}`);
  }
  return commands;
}

const runCommands = (commands: string[]) => runNft(['-f', '-'], commands);

/**
 * Sends only what has changed, unless that fails because someone else has deleted the table. `chain` is one that the
 * table always has. Resolves to whether it has replaced the whole table.
 */
export function loadTable(
  table: string,
  chain: string,
  present: Ruleset | undefined,
  wanted: Ruleset,
): Promise<boolean> {
  const replace = () => runCommands(transaction(undefined, wanted, table)).then(() => true);
  if (!present) return replace();
  // The chain is there already, so this does nothing but fail without the table.
  return runCommands([`add chain ${table} ${chain}`, ...transaction(present, wanted, table)]).then(
    () => false,
    replace,
  );
}

/** The table need not exist. */
export function deleteTable(table: string): Promise<unknown> {
  return runCommands([`add table ${table}`, `delete table ${table}`]);
}
