// Bundles each process into dist/NAME/main.js. Whatever the source imports dynamically becomes a
// chunk that is read on first use.
import { cpSync, existsSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

const processes = {
  apiserver: 'packages/apiserver/src/main.ts',
  'controller-manager': 'packages/controller-manager/src/main.ts',
  scheduler: 'packages/scheduler/src/main.ts',
  nodeagent: 'packages/nodeagent/src/main.ts',
  cli: 'packages/cli/src/main.ts',
};

// The CommonJS libraries inside an ES bundle still expect these two names.
const commonJsGlobals = `import { createRequire as __createRequire } from 'node:module';
import { fileURLToPath as __fileURLToPath } from 'node:url';
const require = __createRequire(import.meta.url);
const __dirname = __fileURLToPath(new URL('.', import.meta.url));`;

// Bundled together, so that both give the same `Client` and `ApiError` classes.
const libraries = { client: 'packages/client/src/public.ts', testing: 'packages/cluster/src/testing.ts' };

function bundle(name, entryPoints) {
  rmSync(join(dist, name), { recursive: true, force: true });
  return build({
    absWorkingDir: root,
    entryPoints,
    outdir: join(dist, name),
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    loader: { '.proto': 'text', '.html': 'text', '.css': 'text' },
    banner: { js: commonJsGlobals },
    logLevel: 'warning',
  });
}

rmSync(join(dist, 'proto'), { recursive: true, force: true });
const present = Object.entries(processes).filter(([, entry]) => existsSync(join(root, entry)));
await Promise.all([...present.map(([name, main]) => bundle(name, { main })), bundle('lib', libraries)]);

// etcd3 reads its message definitions from ../proto, relative to the file that holds its code.
const etcd3 = dirname(createRequire(import.meta.url).resolve('etcd3/package.json'));
cpSync(join(etcd3, 'proto'), join(dist, 'proto'), { recursive: true });
