// What `settled()` waits for in the test's own process.
import { type Client, childAbort, createEnvironment, createSettle, type Environment, onAbort } from '@coracle/client';

/** Every informer of the cluster counts, and the controllers of the environments that are made here. */
export function ownControllers(client: Client, clusterSignal: AbortSignal) {
  const signals = new WeakSet<AbortSignal>();
  const [server] = client.connection.servers;

  function environment({ signal }: { signal?: AbortSignal } = {}): Environment {
    const life = childAbort(signal);
    if (clusterSignal.aborted) life.abort();
    onAbort(
      life.signal,
      onAbort(clusterSignal, () => life.abort()),
    );
    signals.add(life.signal);
    return createEnvironment(client, { signal: life.signal });
  }

  const settle = createSettle(
    (activity, signal) => (!!signal && signals.has(signal)) || activity.follows?.() === server,
  );
  return { environment, settle };
}
