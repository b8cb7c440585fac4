// Runs the operator against the cluster of $KUBECONFIG, until Ctrl-C.
import { Client, createEnvironment, runAsLeader } from 'coracle/client';
import { runOperator } from './operator.ts';

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

const client = await Client.fromKubeconfig({ name: 'website-operator' });
const environment = createEnvironment(client, { signal: stop.signal });
await runAsLeader(environment, { name: 'website-operator', namespace: 'default' }, runOperator);
await client.close();
