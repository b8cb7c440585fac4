#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { loadBundle } from './load-bundle.js';

// Each component is a bundle of its own, so that a process loads only the code it runs.
const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

const [first, ...rest] = process.argv.slice(2);
const [name, args] = components.includes(first) ? [first, rest] : ['cli', process.argv.slice(2)];

// undici parses HTTP in WebAssembly. Optimizing that costs a client 0.2 s and 10 MB, more than it ever gives back.
if (components.includes(name) && name !== 'apiserver') setFlagsFromString('--liftoff-only');

const { main, saveCompiledCode } = loadBundle(name);

// The later it is saved, the more has been compiled. The agent changes V8's flags as it starts, so it cannot wait.
if (name === 'cli') process.once('exit', saveCompiledCode);
else if (name === 'nodeagent') saveCompiledCode();
else setTimeout(saveCompiledCode, 2000).unref();

await main(args);
