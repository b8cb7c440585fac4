import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { newestLts, newestNode } from '../../scripts/machine/newest-node.js';
import { startUi } from '../support/browser.ts';
import {
  coracleEntry,
  eventually,
  fetchPage,
  isLong,
  processesOf,
  requireOrSkip,
  skipForLackOf,
  commandTest as test,
  tool,
} from '../support/index.ts';

// The tests have no network, so npm takes the build tools from the cache that `npm ci` filled.
const npm = tool('npm', ['--offline', '--no-audit', '--no-fund']);

/** A repository of the working tree as it is now, with nothing built or installed. */
async function copyOfRepository(target: string): Promise<string> {
  const files = (await tool('git')('ls-files -z --cached --others --exclude-standard')).split('\0');
  for (const file of files.filter(existsSync)) cpSync(file, join(target, file));
  const git = tool('git', ['-C', target, '-c', 'user.name=test', '-c', 'user.email=test@example.com']);
  for (const command of ['init --quiet', 'add --all', 'commit --quiet --no-verify --message copy']) await git(command);
  return target;
}

/** Quicker than an install. The links to the workspaces are relative, and so lead to the copy's own. */
function borrowModules(repository: string): void {
  cpSync('node_modules/@coracle', join(repository, 'node_modules/@coracle'), {
    recursive: true,
    verbatimSymlinks: true,
  });
  for (const name of readdirSync('node_modules').filter((each) => each !== '@coracle')) {
    symlinkSync(resolve('node_modules', name), join(repository, 'node_modules', name));
  }
}

const sources = {
  'a git URL': async (repository: string) => `git+file://${repository}`,
  async 'npm pack'(repository: string) {
    borrowModules(repository);
    return join(repository, (await npm('pack --silent', { cwd: repository })).split('\n').at(-1) ?? '');
  },
};

const program = `
import { Client, Services } from 'coracle/client';
import { startCluster, type TestCluster } from 'coracle/testing';

const own: TestCluster = await startCluster({ controllers: false, scheduler: false });
await own.stop();
if (!(own.client instanceof Client)) throw new Error('the two entries have different clients');

const client = await Client.fromKubeconfig();
const service = await client.get(Services, { namespace: 'default', name: 'hello' });
// @ts-expect-error: this would pass if the types had decayed to any.
service.spec.noSuchField;
console.log(service.spec.clusterIP);
await client.close();
`;

// An install from git packs too, so it usually stands for both.
test.for(Object.entries(sources).slice(0, isLong ? undefined : 1))(
  'installed from %s, the command, the example, the page and both libraries work',
  { timeout: 600_000 },
  async ([, source], { folder, scratch, skip }) => {
    requireOrSkip({ skip }, 'nodes', 'git');
    const cwd = join(scratch, 'a project');
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{"type": "module"}');
    const install = await npm.attempt(['install', await source(await copyOfRepository(join(scratch, 'repository')))], {
      cwd,
    });
    if (install.stderr.includes('ENOTCACHED')) skipForLackOf({ skip }, "the build tools in npm's cache: run `npm ci`");
    expect(install.code, install.stderr).toBe(0);

    const env = { CORACLE_DIR: folder.root, KUBECONFIG: folder.kubeconfig };
    const coracle = tool(join(cwd, 'node_modules/.bin/coracle'), [], env);
    await coracle('up --nodes 1', { cwd });
    await coracle('apply -f node_modules/coracle/examples/hello.yaml', { cwd });
    await using ui = await startUi(coracle);
    expect(await fetchPage(ui.url.href)).toContain('new EventSource');

    for (const name of ['@types/node', 'undici-types'])
      cpSync(join('node_modules', name), join(cwd, 'node_modules', name), { recursive: true });
    writeFileSync(join(cwd, 'program.ts'), program);
    await tool(resolve('node_modules/.bin/tsc'))('--strict --module nodenext --target es2023 --types node program.ts', {
      cwd,
    });
    const address = await tool(process.execPath)('program.js', { cwd, env });
    expect(await eventually(() => fetchPage(`http://${address}/`))).toContain('Hello from Coracle!');
  },
);

test('the journey works on the newest Node.js LTS too', async ({ folder, skip }) => {
  requireOrSkip({ skip }, 'nodes');
  if (!existsSync(newestNode))
    skipForLackOf({ skip }, `Node.js ${newestLts}, which \`npm test\` gets through micromamba`);
  const output = await tool(newestNode).attempt(['scripts/start.js', '--dir', folder.root]);
  expect(output).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('Hello from Coracle!') });
  const agents = processesOf(folder).filter((command) => command.includes(`${coracleEntry} nodeagent`));
  expect(agents).toContainEqual(expect.stringContaining(newestNode));
});
