// From a fresh clone to a page that is served through a Service. Arguments go to `coracle up`.
import { get } from 'node:http';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { asRoot, fail, isRoot, prepare, root, run } from './machine/prepare.js';

prepare();

const upArguments = process.argv.slice(2);
const choosing = { dir: { type: 'string' }, name: { type: 'string' } };
const { values } = parseArgs({ args: upArguments, options: choosing, strict: false });
// Spelled out, because sudo drops the variables that choose it.
const stateHome = process.env.XDG_STATE_HOME || join(homedir(), '.local/state');
const namedDir = join(stateHome, 'coracle', values.name || 'default');
const dir = resolve(values.dir || (!values.name && process.env.CORACLE_DIR) || namedDir);
const kubeconfig = join(dir, 'kubeconfig');
const coracle = [process.execPath, join(root, 'bin/coracle.js')];
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

async function serviceAddress() {
  const { Client, Services } = await import('../dist/lib/client.js');
  const client = await Client.fromKubeconfig({ kubeconfig });
  const service = await client.get(Services, { namespace: 'default', name: 'hello' });
  await client.close();
  return service.spec.clusterIP;
}

/** A pod is Ready a moment before every node has the rules that lead to it. */
async function fetchPage(url) {
  for (const deadline = Date.now() + 30_000; ; await sleep(100)) {
    try {
      const options = { agent: false, signal: AbortSignal.timeout(2000) };
      return await new Promise((done, failed) => get(url, options, (page) => done(text(page))).on('error', failed));
    } catch (error) {
      if (Date.now() > deadline) fail(`${url} does not answer (${error.message}). Run: node bin/coracle.js doctor`);
    }
  }
}

console.log(`Starting a cluster${isRoot ? '' : ', with sudo because its nodes run real containers'}`);
const isSetting = ([name]) => /^(CORACLE_(START|ETCD)_TIMEOUT|XDG_STATE_HOME)$/.test(name);
const settings = Object.entries(process.env).filter(isSetting);
const withSettings = settings.length > 0 ? ['env', ...settings.map((pair) => pair.join('='))] : [];
run(asRoot([...withSettings, ...coracle, 'up', ...upArguments, '--dir', dir], 'Running containers'), {
  stdio: ['inherit', 'ignore', 'inherit'],
});

console.log('Applying examples/hello.yaml');
run([...coracle, 'apply', '-f', 'examples/hello.yaml'], { env: { ...process.env, KUBECONFIG: kubeconfig } });

const url = `http://${await serviceAddress()}/`;
const down = isRoot ? ['node', coracle[1], 'down'] : ['sudo', ...coracle, 'down'];
console.log(`
$ curl ${url}
${await fetchPage(url)}
The cluster keeps running. To use it with kubectl:

  export KUBECONFIG=${quoted(kubeconfig)}

To stop it:

  ${[...down, '--dir', dir].map(quoted).join(' ')}`);
