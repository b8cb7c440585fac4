// The product has no switches for bugs. Each is patched into a scratch copy of the source, which then runs the suite.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import { tool } from '../../support/commands.ts';
import { type Bug, bugs, withBug } from './bugs.ts';

/** A bug that needs a race may survive a seed. */
const MOST_SEEDS = 15;
const COPIED = ['bin', 'packages', 'proto', 'scripts', 'test', 'package.json', 'tsconfig.json'];

/** All of them, unless some are named. Resolves to whether each was caught by its own check. */
export async function catchPlantedBugs(names: readonly string[]): Promise<boolean> {
  const chosen = (names.length > 0 ? names : Object.keys(bugs)).map((name): [string, Bug] => {
    const bug = Object.hasOwn(bugs, name) ? bugs[name] : undefined;
    if (!bug) throw new Error(`There is no bug "${name}". Choose from: ${Object.keys(bugs).join(', ')}`);
    return [name, bug];
  });
  let allCaught = true;
  for (const [name, bug] of chosen) {
    const output = await runWithBug(bug);
    const violation = violationOf(bug, output);
    const seed = /.*seed (\d+) FAILED/s.exec(output)?.[1];
    console.log(violation ? `${name} was caught at seed ${seed}\n${violation}` : `${name} was NOT CAUGHT\n${output}`);
    allCaught &&= violation !== undefined;
  }
  return allCaught;
}

function violationOf({ caughtBy, saying = /./ }: Bug, output: string): string | undefined {
  return output.split('\n').find((line) => line.startsWith(`  ${caughtBy}: `) && saying.test(line));
}

async function runWithBug(bug: Bug): Promise<string> {
  const cwd = mkdtempSync(join(tmpdir(), 'coracle-planted-'));
  try {
    copyProject(installationRoot(), cwd);
    const file = join(cwd, 'packages', bug.file);
    writeFileSync(file, withBug(readFileSync(file, 'utf8'), bug));
    await tool(process.execPath)('scripts/build.js', { cwd });
    const run = tool(process.execPath, ['--import=tsx', 'test/faults/main.ts', `--faults=${bug.faults}`]);
    // Waiting for the cluster to settle is lost time if the bug prevents that, or its check does not care.
    const options = bug.file.startsWith('apiserver/') ? '--storage-only --patience=1' : '--patience=30';
    let output = '';
    for (let seed = 1; seed <= MOST_SEEDS && !violationOf(bug, output); seed++) {
      const { stdout, stderr } = await run.attempt(`${options} --seed=${seed}`, { cwd });
      output += stdout + stderr;
    }
    return output;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Libraries are shared. The workspace's own links are relative, so in the copy they lead to the copy. */
function copyProject(from: string, to: string): void {
  for (const entry of COPIED) cpSync(join(from, entry), join(to, entry), { recursive: true, verbatimSymlinks: true });
  mkdirSync(join(to, 'node_modules'));
  for (const name of readdirSync(join(from, 'node_modules'))) {
    const [original, copy] = [join(from, 'node_modules', name), join(to, 'node_modules', name)];
    if (name === '@coracle') cpSync(original, copy, { recursive: true, verbatimSymlinks: true });
    else symlinkSync(original, copy);
  }
}
