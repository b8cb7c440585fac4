// undici's HTTP parser is WebAssembly. V8 optimizes it after a few answers, which takes a tenth of a second that a
// command never gains back, and the process does not exit before that is done.
const firstRequest = process.getBuiltinModule('node:diagnostics_channel').channel('undici:request:create');

/** It waits for a request, since Node.js's own modules load more slowly once one of V8's flags has changed. */
export function leaveParserUnoptimized() {
  firstRequest.subscribe(function setFlag() {
    firstRequest.unsubscribe(setFlag);
    process.getBuiltinModule('node:v8').setFlagsFromString('--wasm-tiering-budget=2000000000');
  });
}
