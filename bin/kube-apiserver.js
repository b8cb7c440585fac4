// What the `kube-apiserver` of `coracle envtest` runs. One bundle reads upstream's flags, and the other serves.
import { loadBundle } from './load-bundle.js';

function run(name, args, extra) {
  const { main, saveOnceStarted } = loadBundle(name);
  return main(args, saveOnceStarted(), extra);
}

await run('envtest', process.argv.slice(2), (args, companions) => run('apiserver', args, companions));
