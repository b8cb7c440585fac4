import {
  type MutatingWebhook,
  type MutatingWebhookConfiguration,
  MutatingWebhookConfigurations,
  type ValidatingWebhookConfiguration,
  ValidatingWebhookConfigurations,
  type WebhookClientConfig,
} from '@coracle/api';
import { count, table } from '../kind/columns.ts';
import { builtIn } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { dns1035Label, dnsSubdomain, type Format, portNumber } from '../validation/formats.ts';
import { checkMatchConditions, checkMatching, checkRule, defaultMatching } from './matching.ts';

type Configuration = MutatingWebhookConfiguration | ValidatingWebhookConfiguration;

const shared = {
  validate: validating<Configuration>((configuration) => {
    const names = new Set<string>();
    for (const webhook of configuration.at('webhooks').items()) {
      webhook.at('name').required().is(webhookName).uniqueIn(names);
      checkWebhook(webhook);
    }
  }),
  updateNeedsVersion: true,
  generationOf: ({ webhooks }: Configuration) => webhooks,
  columns: table<Configuration>(count('Webhooks', ({ webhooks }) => webhooks?.length)),
};

export const webhookKinds = [
  builtIn(ValidatingWebhookConfigurations, {
    ...shared,
    defaults: ({ webhooks }) => webhooks?.forEach(defaultWebhook),
  }),
  builtIn(MutatingWebhookConfigurations, {
    ...shared,
    defaults({ webhooks = [] }) {
      webhooks.forEach(defaultWebhook);
      for (const webhook of webhooks) webhook.reinvocationPolicy ??= 'Never';
    },
  }),
];

function defaultWebhook(webhook: MutatingWebhook): void {
  webhook.failurePolicy ??= 'Fail';
  webhook.timeoutSeconds ??= 10;
  defaultMatching(webhook, webhook.rules ?? []);
  if (webhook.clientConfig.service) webhook.clientConfig.service.port ??= 443;
}

const webhookName: Format = (name) => {
  const faults = dnsSubdomain(name);
  return faults.length > 0 || name.split('.').length > 2
    ? faults
    : ['should be a domain with at least three segments separated by dots'];
};

function checkWebhook(webhook: Field<MutatingWebhook>): void {
  webhook.at('rules').items().forEach(checkRule);
  checkMatching(webhook);
  checkMatchConditions(webhook.at('matchConditions'));
  webhook.at('failurePolicy').oneOf(['Fail', 'Ignore']);
  const sideEffects = webhook.at('sideEffects').oneOf(['None', 'NoneOnDryRun']);
  if (sideEffects.value === undefined) sideEffects.missing('must specify one of None, NoneOnDryRun');
  webhook.at('reinvocationPolicy').oneOf(['IfNeeded', 'Never']);
  webhook
    .at('timeoutSeconds')
    .is((seconds) => (seconds < 1 || seconds > 30 ? ['the timeout value must be between 1 and 30 seconds'] : []));
  const versions = webhook.at('admissionReviewVersions').required('must specify one of v1, v1beta1');
  versions.is((names) =>
    names.includes('v1') || names.includes('v1beta1') ? [] : ['must include at least one of v1, v1beta1'],
  );
  const seen = new Set<string>();
  for (const version of versions.items()) {
    if (seen.has(version.value ?? '')) version.invalid('duplicate version');
    else version.is(dns1035Label);
    seen.add(version.value ?? '');
  }
  checkClientConfig(webhook.at('clientConfig'));
}

export function checkClientConfig(config: Field<WebhookClientConfig>): void {
  const [url, service] = [config.at('url'), config.at('service')];
  if ((url.value === undefined) !== service.isSet) config.missing('exactly one of url or service is required');
  else if (service.isSet) checkService(service);
  else checkUrl(url);
}

function checkService(service: Field<NonNullable<WebhookClientConfig['service']>>): void {
  // Kubernetes reports each of these two at the other's path.
  service.at('name').reportedAt(service.at('namespace')).required();
  service.at('namespace').reportedAt(service.at('name')).required();
  service.at('port').is((port) => portNumber(port).map((fault) => `port is not valid: ${fault}`));
  service.at('path').is(servicePath);
}

const servicePath: Format = (path) => {
  if (path === '' || path === '/') return [];
  const segments = path.slice(1).replace(/\/$/, '').split('/', 100);
  return [
    ...(path.startsWith('/') ? [] : ["must start with a '/'"]),
    ...segments.flatMap((segment, index) =>
      segment
        ? dnsSubdomain(segment).map((fault) => `segment[${index}]: ${fault}`)
        : `segment[${index}] may not be empty`,
    ),
  ];
};

function checkUrl(field: Field<string>): void {
  const form = 'desired format: https://host[/path]';
  const text = field.value ?? '';
  if (/^https:\/\/[^/]/.test(text) && !URL.canParse(text)) {
    field.missing(`url must be a valid URL; ${form}`);
    return;
  }
  const {
    protocol = '',
    host,
    username,
    password,
    hash,
    search,
  }: Partial<URL> = URL.canParse(text) ? new URL(text) : {};
  if (protocol !== 'https:')
    field.holding(protocol.slice(0, -1)).invalid(`'https' is the only allowed URL scheme; ${form}`);
  if (!host) field.holding('').invalid(`host must be specified; ${form}`);
  if (username || password) field.holding(username).invalid('user information is not permitted in the URL');
  if (hash) field.holding(hash.slice(1)).invalid('fragments are not permitted in the URL');
  if (search) field.holding(search.slice(1)).invalid('query parameters are not permitted in the URL');
}
