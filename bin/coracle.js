#!/usr/bin/env node
// Each component is a bundle of its own, so that a process loads only the code it runs.
const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

const [first, ...rest] = process.argv.slice(2);
const [bundle, args] = components.includes(first) ? [first, rest] : ['cli', process.argv.slice(2)];
const { main } = await import(`../dist/${bundle}/main.js`);
await main(args);
