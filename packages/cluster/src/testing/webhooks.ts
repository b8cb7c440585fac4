// The API server calls a webhook only over TLS, and only if a configuration names it. This makes both for a test.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import {
  type Draft,
  type MutatingWebhookConfiguration,
  MutatingWebhookConfigurations,
  type Resource,
  splitApiVersion,
  type ValidatingWebhook,
  type ValidatingWebhookConfiguration,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import { type AdmissionHandler, admissionWebhook, type Client, onAbort } from '@coracle/client';
import type { LocalCluster } from '../parts/local-cluster.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { pickPort } from '../system/ports.ts';
import { type Definition, readKinds } from './definitions.ts';

/** A webhook that runs in the test's process. It has `mutate`, `validate` or both. */
// biome-ignore lint/suspicious/noExplicitAny: one list holds the handlers of several kinds, each with its own type.
export interface WebhookHandler<T = any>
  extends Partial<Pick<ValidatingWebhook, 'name' | 'failurePolicy' | 'namespaceSelector' | 'objectSelector'>> {
  /** The kinds that it is called for. */
  resources: readonly Resource[];
  /** By default CREATE and UPDATE. */
  operations?: readonly ('CREATE' | 'UPDATE' | 'DELETE')[];
  mutate?: AdmissionHandler<T>;
  validate?: AdmissionHandler<T>;
}

type Configuration = Draft<MutatingWebhookConfiguration> | Draft<ValidatingWebhookConfiguration>;

/** A handler, a webhook configuration with its `kind`, or the path of a file or folder that holds configurations. */
export type WebhookOption = WebhookHandler | Configuration | string;

/** Where the API server looks for the webhooks whose configuration names a Service. The test must serve there. */
export interface WebhookServer {
  host: string;
  port: number;
  /** Holds `tls.crt` and `tls.key`. */
  certDir: string;
  /** The same two, as PEM. */
  cert: string;
  key: string;
  /** The authority that signed them, as a configuration's `caBundle` takes it. */
  caBundle: string;
}

const HOST = '127.0.0.1';
const [MUTATING, VALIDATING] = [MutatingWebhookConfigurations, ValidatingWebhookConfigurations];
/** The most that Kubernetes allows, since a test may be slow or paused in a debugger. */
const TIMEOUT_SECONDS = 30;

export interface Webhooks {
  handlers: WebhookHandler[];
  configurations: Configuration[];
}

export async function readWebhooks(options: readonly WebhookOption[]): Promise<Webhooks> {
  const kinds = [MUTATING.kind, VALIDATING.kind];
  const webhooks: Webhooks = { handlers: [], configurations: [] };
  for (const [index, option] of options.entries()) {
    if (typeof option === 'string') webhooks.configurations.push(...(await readKinds<Configuration>(option, kinds)));
    else if ('resources' in option && option.resources.length > 0 && (option.mutate ?? option.validate))
      webhooks.handlers.push(option);
    else if (!('resources' in option) && kinds.includes(option.kind ?? '')) webhooks.configurations.push(option);
    else
      throw new ClusterError(
        `webhooks[${index}] needs \`resources\` with \`mutate\` or \`validate\`, or the kind ${kinds.join(' or ')}.`,
      );
  }
  return webhooks;
}

export async function prepareWebhookServer({ pki }: LocalCluster): Promise<WebhookServer> {
  const identity = { authority: 'ca', user: 'webhook', usages: ['server'], hosts: [HOST, 'localhost'] } as const;
  const pair = await pki.ensure('webhook/tls', identity);
  const caBundle = btoa((await pki.authority('ca')).cert);
  return { host: HOST, port: await pickPort(), certDir: join(pki.folder, 'webhook'), ...pair, caBundle };
}

interface ClientConfig {
  url?: string;
  caBundle?: string;
  service?: { path?: string };
}

/** A Service would lead to a pod, and the webhook runs beside the test. */
function redirected<T extends ClientConfig>(config: T | undefined, { port, caBundle }: WebhookServer) {
  if (config?.service) return { url: `https://${HOST}:${port}${config.service.path ?? '/'}`, caBundle };
  return config && { ...config, caBundle: config.caBundle || caBundle };
}

export function withConversionAt(server: WebhookServer, definition: Definition): Definition {
  const copy = structuredClone(definition);
  const webhook = copy.spec?.conversion?.webhook;
  if (webhook) webhook.clientConfig = redirected(webhook.clientConfig, server);
  return copy;
}

/** Serves until the signal aborts, on a port of its own. */
async function serve(handlers: readonly WebhookHandler[], { cert, key }: WebhookServer, signal: AbortSignal) {
  const port = await pickPort();
  const listeners = new Map<string | undefined, ReturnType<typeof admissionWebhook>>();
  const configurations = handlers.flatMap((handler, index) =>
    (['mutate', 'validate'] as const).flatMap((phase) => {
      const review = handler[phase];
      if (!review) return [];
      listeners.set(`/${phase}/${index}`, admissionWebhook(review));
      const kind = (phase === 'mutate' ? MUTATING : VALIDATING).kind;
      // Configurations are called in the order of their names.
      const metadata = { name: `coracle-testing-${String(index).padStart(3, '0')}` };
      return { kind, metadata, webhooks: [webhookFor(handler, index, `https://${HOST}:${port}/${phase}/${index}`)] };
    }),
  );
  const server = createServer({ cert, key }, (request, response) => {
    const listener = listeners.get(request.url?.split('?')[0]);
    if (listener) listener(request, response);
    else response.writeHead(404).end();
  });
  await once(server.listen(port, HOST).unref(), 'listening');
  onAbort(signal, () => server.close().closeAllConnections());
  return configurations;
}

function webhookFor(handler: WebhookHandler, index: number, url: string) {
  const { resources, operations = ['CREATE', 'UPDATE'], mutate, validate, ...settings } = handler;
  const rules = resources.map(({ apiVersion, plural }) => {
    const { group, version } = splitApiVersion(apiVersion);
    return { apiGroups: [group], apiVersions: [version], resources: [plural], operations: [...operations] };
  });
  return {
    name: `webhook-${index}.testing.coracle.dev`,
    timeoutSeconds: TIMEOUT_SECONDS,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...settings,
    clientConfig: { url },
    rules,
  };
}

export async function installWebhooks(client: Client, webhooks: Webhooks, server: WebhookServer, signal: AbortSignal) {
  const served = webhooks.handlers.length > 0 ? await serve(webhooks.handlers, server, signal) : [];
  for (const configuration of [...webhooks.configurations, ...served]) {
    // The two kinds agree in all that is read here, and the API server checks the rest.
    const copy = structuredClone(configuration) as Draft<ValidatingWebhookConfiguration>;
    for (const webhook of copy.webhooks ?? []) webhook.clientConfig = redirected(webhook.clientConfig, server);
    const resource: Resource = configuration.kind === MUTATING.kind ? MUTATING : VALIDATING;
    await client.create(resource, copy);
  }
}
