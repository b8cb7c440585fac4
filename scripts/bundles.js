// What is bundled, and how. build.js and debug.js share this.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
export const dist = join(root, 'dist');

export const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

/** undici's index also loads fetch, WebSocket, caches and mocks, and makes itself the dispatcher of the global `fetch`. */
const undiciCore = {
  name: 'undici-core',
  setup(build) {
    const parts = {
      Client: 'dispatcher/client',
      Pool: 'dispatcher/pool',
      buildConnector: 'core/connect',
      errors: 'core/errors',
    };
    const lines = Object.entries(parts).map(
      ([name, path]) => `export const ${name} = require('undici/lib/${path}.js');`,
    );
    build.onResolve({ filter: /^undici$/ }, ({ path }) => ({ path, namespace: 'undici-core' }));
    build.onLoad({ filter: /^undici$/, namespace: 'undici-core' }, () => ({
      contents: lines.join('\n'),
      resolveDir: join(root, 'packages/client'),
    }));
    // It is asked for only to send a FormData, and the client sends text and bytes.
    build.onLoad({ filter: /undici.lib.web.fetch.body\.js$/ }, () => ({ contents: '' }));
  },
};

export const commonOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  loader: { '.proto': 'text', '.html': 'text' },
  logLevel: 'warning',
  plugins: [undiciCore],
};

/** Scripts of their own, beside a process's main one: its worker threads, and what it reads only on demand. */
const sideScripts = {
  envtest: { main: 'packages/cluster/src/envtest/main.ts' },
  apiserver: {
    'decoding-thread': 'packages/apiserver/src/decoding-thread.ts',
    'rules-thread': 'packages/apiserver/src/rules-thread.ts',
    descriptions: 'packages/schema/src/descriptions/index.ts',
  },
  cli: { 'type-generator': 'packages/cli/src/types/type-generator.ts' },
};

/** A script's whole text stays in memory, evaluated or not, and only OpenAPI needs these words. */
const descriptionsApart = {
  name: 'descriptions-apart',
  setup(build) {
    build.onResolve({ filter: /\/descriptions\/index\.ts$/ }, ({ kind }) =>
      kind === 'entry-point' ? undefined : { path: './descriptions.cjs', external: true, sideEffects: false },
    );
  },
};

/** Only `coracle types` needs the generator, which is larger than all the rest. */
const typeGeneratorApart = {
  name: 'type-generator-apart',
  setup(build) {
    build.onResolve({ filter: /\/type-generator\.ts$/ }, ({ kind }) =>
      kind === 'entry-point' ? undefined : { path: './type-generator.cjs', external: true, sideEffects: false },
    );
    // The whole of Prettier would bring a parser for every language.
    build.onResolve({ filter: /^prettier$/ }, ({ kind, resolveDir }) =>
      build.resolve('prettier/standalone', { kind, resolveDir }),
    );
  },
};

/** Whoever runs the script defines `bundleUrl`. */
export const processOptions = (name) => ({
  entryPoints: { main: `packages/${name}/src/main.ts`, ...sideScripts[name] },
  plugins: [...commonOptions.plugins, descriptionsApart, typeGeneratorApart],

  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'bundleUrl' },
});
