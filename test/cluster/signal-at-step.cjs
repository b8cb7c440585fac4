// Loaded into a `coracle` command with --require. Sends it $SIGNAL just before step number $STEP, or before every step.
// A step starts or signals a process, or renames or removes a file.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const { SIGNAL: signal, STEP: wanted } = process.env;
for (const name of ['NODE_OPTIONS', 'SIGNAL', 'STEP']) delete process.env[name];
const kill = process.kill.bind(process);

/** Files that nothing relies on, and the second of two that are always written together. */
const isMinor = (path) => /\/dist\/|\/pki\/(?!ca\.)|\.spare$|\/nodes\/.*\/containerd\//.test(path);

/** It changes nothing, so a signal before it finds what a signal before the next step finds. */
const onlyLists = (program, args) =>
  /(^|\/)(ip|nft|iptables)$/.test(program) && args.some((word) => ['show', 'list', '-S'].includes(word));

let steps = 0;
let isInSameTurn = false;

function step(description) {
  // Node.js handles SIGTERM between turns of its event loop, so the steps of one turn are one to it.
  if (signal === 'SIGTERM' && isInSameTurn) return;
  isInSameTurn = true;
  queueMicrotask(() => setImmediate(() => (isInSameTurn = false)));
  if (wanted !== 'every' && ++steps !== Number(wanted)) return;
  fs.writeSync(2, `${signal} before: ${description}\n`);
  kill(process.pid, signal);
}

function count(object, name, describe) {
  const original = object[name];
  object[name] = (...args) => {
    const description = describe(...args);
    if (description) step(`${name} ${description}`);
    return original.apply(object, args);
  };
}

count(fs, 'renameSync', (_, path) => !isMinor(path) && path);
// The record of a process that has ended counts for nothing, whether it is there or not.
count(fs, 'rmSync', (path) => !isMinor(path) && !path.includes('/run/processes/') && fs.existsSync(path) && path);
count(childProcess, 'spawn', (program) => program);
count(childProcess, 'execFile', (program, args) => !onlyLists(program, args) && program);
count(process, 'kill', (_, sent) => sent !== 'SIGCONT' && sent);
