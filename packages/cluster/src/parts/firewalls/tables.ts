import { run } from '../../system/programs.ts';

/** Declaring the table first lets the delete succeed when there is none. */
const dropping = (name: string) => `table ip ${name}\ndelete table ip ${name}\n`;

/** Puts an nftables table in the place of any with its name, in one step. */
export async function replaceTable(name: string, content: string): Promise<void> {
  await run('nft', ['-f', '-'], `${dropping(name)}table ip ${name} {\n${content}\n}\n`);
}

export async function dropTable(name: string): Promise<void> {
  await run('nft', ['-f', '-'], dropping(name));
}

/** Each with its family, such as `ip coracle`. */
export async function listTables(): Promise<string[]> {
  return (await run('nft', ['list', 'tables'])).match(/(?<=^table ).*/gm) ?? [];
}
