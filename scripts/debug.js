// `npm run debug -- ARGS` is `coracle ARGS`, compiled from the source as it is now, in a form that a debugger can follow.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build, stop } from 'esbuild';
import { commonOptions, components, dist, processOptions } from './bundles.js';

const [first, ...rest] = process.argv.slice(2);
const [name, args] = components.includes(first) ? [first, rest] : ['cli', process.argv.slice(2)];

const outdir = join(dist, `debug-${name}`);
await build({
  ...commonOptions,
  ...processOptions(name),
  outdir,
  sourcemap: 'inline',
  banner: { js: "'use strict'; const bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
});
await stop();

// npm runs a script in the checkout, but paths among the arguments are meant from where it was called.
process.chdir(process.env.INIT_CWD ?? '.');
process.setSourceMapsEnabled(true);
await createRequire(import.meta.url)(join(outdir, 'main.cjs')).main(args);
