#!/usr/bin/env node
import { loadBundle } from './load-bundle.js';

// Each component is a bundle of its own, so that a process loads only the code it runs.
const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

const [first, ...rest] = process.argv.slice(2);
const [name, args] = components.includes(first) ? [first, rest] : ['cli', process.argv.slice(2)];

const { main, saveCompiledCode } = loadBundle(name);

// The later it is saved, the more has been compiled.
if (name === 'cli') {
  process.once('exit', saveCompiledCode);
  await main(args);
} else {
  const warmedUp = new Promise((resolve) => setTimeout(resolve, 2000).unref());
  await main(args, warmedUp.then(saveCompiledCode));
}
