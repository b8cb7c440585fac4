#!/usr/bin/env node
import { leaveParserUnoptimized } from './http-parser.js';
import { loadBundle } from './load-bundle.js';
import { awaitStartLine } from './start-line.js';

// Each component is a bundle of its own, so that a process loads only the code it runs.
const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

const [first, ...rest] = process.argv.slice(2);
const [name, args] = components.includes(first) ? [first, rest] : ['cli', process.argv.slice(2)];

if (name === 'cli') {
  const command = /^[a-z]+$/.test(first ?? '') && !rest.includes('--help') && !rest.includes('-h') ? first : undefined;
  const { main, isSaved, saveCompiledCode } = loadBundle(name, command);
  // The later it is saved, the more has been compiled. A command that is refused or unknown has compiled little.
  process.once('exit', (code) => (code === 0 || !command) && saveCompiledCode());
  // Code that is saved after a change of V8's flags would be refused.
  if (isSaved) leaveParserUnoptimized();
  await main(args);
} else {
  const kindOfNode = args.some((word) => /^--simulated(=|$)/.test(word)) ? 'simulated' : 'real';
  const { main, saveOnceStarted } = loadBundle(name, name === 'nodeagent' ? kindOfNode : undefined);
  awaitStartLine();
  await main(args, saveOnceStarted());
}
