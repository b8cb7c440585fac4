#!/usr/bin/env node
import { loadBundle } from './load-bundle.js';

// Each component is a bundle of its own, so that a process loads only the code it runs.
const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

const [first, ...rest] = process.argv.slice(2);
const [name, args] = components.includes(first) ? [first, rest] : ['cli', process.argv.slice(2)];

// undici parses HTTP in WebAssembly. Optimizing that costs a client 0.2 s and 10 MB, more than it ever gives back.
if (components.includes(name) && name !== 'apiserver') (await import('node:v8')).setFlagsFromString('--liftoff-only');

const { main, saveCompiledCode } = loadBundle(name);

// By then, what starting takes has been compiled.
if (name === 'cli') process.once('exit', saveCompiledCode);
else setTimeout(saveCompiledCode, 2000).unref();

await main(args);
