import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, messageOf } from '@coracle/api';
import { announceStarted, type Component } from '@coracle/component';
import { listen } from './core/http/server.ts';
import { answer, type Stages } from './core/pipeline.ts';
import type { ServerContext } from './core/request/context.ts';
import type { Extension } from './core/request/interfaces.ts';
import { KeyedMutex } from './core/request/keyed-mutex.ts';
import { Registry } from './core/request/registry.ts';
import type { ApiRequest } from './core/request/request.ts';
import { route } from './core/rest/router.ts';
import { serverObjects } from './core/rest/server-objects.ts';
import { parseSettings } from './core/settings/settings.ts';
import { readEncryptionConfig } from './core/storage/format/encryption-config.ts';
import { Storage } from './core/storage/storage.ts';
import { Watches } from './core/watch/watches.ts';
import { createBatches } from './features/batches/index.ts';
import { createKubernetesService } from './features/bootstrap/kubernetes-service.ts';
import { ensureSystemNamespaces } from './features/bootstrap/system-namespaces.ts';
import { createDiscovery } from './features/discovery/index.ts';
import { type Checks, createHealth } from './features/health/checks.ts';
import { createMetrics } from './features/health/metrics.ts';
import { type ApiServerFlags, advertisedAddress, type apiServerFlags, checkTlsFlags } from './flags.ts';
import { plugIn } from './plugins.ts';

/** With etcd away, leaving the `kubernetes` Service is left to the other servers. */
const WITHDRAW_MS = 1000;
const HEAD_START_MS = 1000;
const BOOTSTRAP_RETRY_MS = 500;

/** Loads the cache, puts the parts together, serves until the signal, and stops in the reverse order. */
export async function runApiServer(
  { flags, log, signal }: Component<typeof apiServerFlags>,
  companions?: Checks,
): Promise<void> {
  checkTlsFlags(flags);
  const stopping = once(signal, 'abort').then(() => undefined);
  // Storage outlives the signal, since the requests under way still need it.
  const storageLife = new AbortController();
  const storage = new Storage({ ...(await storageOptions(flags)), log, signal: storageLife.signal });
  const opened = await Promise.race([storage.open(), stopping]);
  if (!opened) return;

  const backend = { storage, registry: new Registry(), locks: new KeyedMutex() };
  const { registry } = backend;
  const context = { flags, store: storage, objects: serverObjects(backend), registry, log, signal };
  const { authenticator, fairness, authorizer, admission, ...plugged } = await plugIn(context);
  const watches = new Watches(backend, signal);
  const service = createKubernetesService(context, { ip: advertisedAddress(flags), port: flags.securePort });
  let isBootstrapped = false;
  const health = createHealth(
    {
      etcd: () =>
        storage.catchUp().then(
          () => true,
          () => false,
        ),
      bootstrap: () => isBootstrapped,
      shutdown: () => !signal.aborted,
    },
    companions,
  );
  const metrics = createMetrics(registry, storage, watches);
  const extensions = [health, metrics, service, ...plugged.extensions, createDiscovery(registry, plugged.extensions)];

  const rest = { ...backend, admission, authorizer, watches };
  const testing =
    flags.testing && (await import('./features/testing/index.ts')).createTesting(rest, plugged.extensions);
  if (testing) extensions.push(testing);
  extensions.push(createBatches(registry, () => stages));
  const dispatch = (request: ApiRequest) => route(rest, extensions, request);
  const serve = testing ? (request: ApiRequest) => testing.guard(request, () => dispatch(request)) : dispatch;
  const observers = extensions.filter((each) => each.received || each.streaming || each.finished);
  const stages: Stages = { authenticator, observers, fairness, authorizer, serve, log };
  // Clients may connect, but their requests would hold up these writes. If those take longer, a client may be the cure.
  const bootstrapped = bootstrap(context, extensions);
  const headStart = Promise.race([bootstrapped.catch(() => {}), sleep(HEAD_START_MS)]);
  const listener = await listen(listenOptions(flags), (request) =>
    isBootstrapped ? answer(stages, request) : headStart.then(() => answer(stages, request)),
  );

  const serving = async () => {
    await bootstrapped;
    isBootstrapped = true;
    log.info({ addresses: flags.bindAddress, port: flags.securePort }, 'serving');
    announceStarted();
    await stopping;
  };
  await Promise.race([serving(), opened.stopped]);

  await Promise.all([Promise.race([service.withdraw(), sleep(WITHDRAW_MS)]), listener.close()]);
  await Promise.all(extensions.map((extension) => extension.close?.()));
  storageLife.abort();
}

async function bootstrap({ objects, log, signal }: ServerContext, extensions: readonly Extension[]): Promise<void> {
  for (;;) {
    try {
      await ensureSystemNamespaces(objects);
      await Promise.all(extensions.map((extension) => extension.bootstrap?.()));
      return;
    } catch (error) {
      const mayPass = error instanceof ApiError && (error.code >= 500 || error.code === 409);
      if (!mayPass) throw error;
      log.warn({ reason: error.message }, 'could not write the system objects yet');
      await sleep(BOOTSTRAP_RETRY_MS);
      signal.throwIfAborted();
    }
  }
}

async function readEncryption(config: string | undefined) {
  if (config === undefined) return undefined;
  try {
    return readEncryptionConfig(await parseSettings(config));
  } catch (cause) {
    throw new Error(`--encryption-provider-config: ${messageOf(cause)}`, { cause });
  }
}

async function storageOptions(flags: ApiServerFlags) {
  const tls = { ca: flags.etcdCafile, cert: flags.etcdCertfile, key: flags.etcdKeyfile };
  return {
    etcd: { servers: flags.etcdServers, tls, deadlineMs: flags.etcdTimeout },
    encryption: await readEncryption(flags.encryptionProviderConfig),
    restore: flags.restoreId,
  };
}

function listenOptions({ bindAddress, securePort, tlsCertFile, tlsPrivateKeyFile, clientCaFile }: ApiServerFlags) {
  return {
    addresses: bindAddress,
    port: securePort,
    cert: tlsCertFile,
    key: tlsPrivateKeyFile,
    clientCa: clientCaFile,
  };
}
