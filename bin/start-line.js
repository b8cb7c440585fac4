// `coracle up` gives each process of the control plane a socket for its first start. The process loads its code while
// its credentials are still being made, and says when it has started, so that nobody has to keep asking.
const { channel } = process.getBuiltinModule('node:diagnostics_channel');
const { readSync, writeSync } = process.getBuiltinModule('node:fs');

// A channel that nobody holds is collected, and its subscribers with it.
const started = channel('coracle:started');

/** Returns once `up` has closed its side, or has ended. */
export function awaitStartLine() {
  const descriptor = Number(process.env.CORACLE_START_LINE);
  delete process.env.CORACLE_START_LINE;
  if (!descriptor) return;
  readSync(descriptor, Buffer.alloc(1));
  started.subscribe(function report() {
    started.unsubscribe(report);
    try {
      writeSync(descriptor, '\n');
    } catch {
      // Nobody waits any more.
    }
  });
}
