// What a job on GitHub does: the steps of action.yml from a package, as a user with sudo, and then the job's own.
import { expect, test } from 'vitest';
import { actionScript } from '../action/runner.fixture.ts';
import { guestUser } from './image.ts';
import { create, pod, run } from './steps.ts';

const project = `/home/${guestUser.name}/project`;
const installed = `${project}/node_modules/coracle`;
/** Without the function that adds sudo, and with what the action has left for later steps. */
const inJob = (script: string) => run(`unset -f coracle; cd ${project}; . ./job.env\n${script}`);

test("the action's steps start a cluster that serves the example", async () => {
  await run(`mkdir -p ${installed}
    cp -r action.yml bin dist examples package.json ${installed}
    unset -f coracle; unset KUBECONFIG; cd ${project}
    ${actionScript(installed, { name: 'ci', nodes: '1' })}
    declare -p PATH KUBECONFIG >job.env`);
  await inJob(`coracle apply -f ${installed}/examples/hello.yaml`);
  expect(await inJob('kubectl config current-context')).toBe('coracle-ci');
});

test('a snapshot resets a claim of the class standard under its running pod', async () => {
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'db' },
    spec: { storageClassName: 'standard', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
  };
  const script = 'trap exit TERM; echo started; sleep 86400 & wait';
  const rows =
    await inJob(`${create(claim, pod('db', { script, volume: { persistentVolumeClaim: { claimName: 'db' } } }))}
    eventually kubectl exec db -- sh -c 'echo seeded >/volume/rows'
    sudo "$(command -v coracle)" snapshot save --volumes seeded --name ci >/dev/null
    kubectl exec db -- sh -c 'echo changed >/volume/rows'
    sudo "$(command -v coracle)" snapshot restore seeded --name ci >/dev/null
    eventually kubectl exec db -- cat /volume/rows`);
  expect(rows).toBe('seeded');
});

test('a dump needs no sudo, and lacks nothing', async () => {
  const files = await inJob('coracle dump cluster-dump --name ci >/dev/null; cd cluster-dump; find . -type f');
  const expected = ['./why.txt', './components/apiserver.log', './objects/pods.yaml', './pods/default/db/db.log'];
  expect(files.split('\n')).toEqual(expect.arrayContaining(expected));
  expect(files).not.toContain('missing.txt');
  await inJob(`sudo "$(command -v coracle)" down --purge --name ci; cd; rm -rf ${project}`);
});
