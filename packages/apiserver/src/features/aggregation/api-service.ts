import { type APIService, APIServices, findCondition, joinApiVersion, setCondition } from '@coracle/api';
import {
  between,
  builtIn,
  column,
  dns1035Label,
  dnsSubdomain,
  type Field,
  pathSegment,
  portNumber,
  statusOnly,
  table,
  validating,
} from '@coracle/kinds';

export interface Availability {
  status: 'True' | 'False';
  reason: string;
  message: string;
}

export const LOCAL: Availability = {
  status: 'True',
  reason: 'Local',
  message: 'Local APIServices are always available',
};

export function setAvailability({ status }: APIService, availability: Availability): void {
  status.conditions = setCondition(status.conditions, { type: 'Available', ...availability });
}

export function apiVersionOf({ spec }: APIService): string {
  return joinApiVersion(spec.group ?? '', spec.version ?? '');
}

export const apiServiceKind = builtIn(APIServices, {
  defaults({ spec }) {
    if (spec.service) spec.service.port ??= 443;
  },
  prepareCreate(apiService) {
    apiService.status = {};
    if (!apiService.spec.service) setAvailability(apiService, LOCAL);
  },
  validateName: pathSegment,
  validate: validating(checkApiService),
  columns: table(
    column('Service', ({ spec: { service } }) => (service ? `${service.namespace}/${service.name}` : 'Local')),
    column('Available', (apiService) => {
      const { status = 'Unknown', reason } = findCondition(apiService.status.conditions, 'Available') ?? {};
      return status === 'True' || !reason ? status : `${status} (${reason})`;
    }),
  ),
  subresources: { status: statusOnly },
});

function checkApiService(root: Field<APIService>): void {
  const spec = root.at('spec');
  const { group = '', version = '' } = spec.value ?? {};
  const name = root.at('metadata').at('name');
  if (name.value !== `${version}.${group}`) name.invalid(`must be spec.version+"."+spec.group: "${version}.${group}"`);
  if (!group && version !== 'v1') spec.at('group').missing('only v1 may have an empty group');
  spec.at('group').is(dnsSubdomain);
  spec.at('version').mustBe(dns1035Label);
  spec.at('groupPriorityMinimum').is(between(1, 20_000));
  spec.at('versionPriority').is(between(1, 1000));
  const [service, caBundle, insecure] = [spec.at('service'), spec.at('caBundle'), spec.at('insecureSkipTLSVerify')];
  if (service.isSet) {
    service.at('namespace').required();
    service.at('name').required();
    service.at('port').is(portNumber);
    if (insecure.value && caBundle.isSet) insecure.invalid('may not be true if caBundle is present');
  } else {
    if (caBundle.isSet) caBundle.invalid('local APIs may not have a caBundle');
    if (insecure.value) insecure.invalid('local APIs may not have insecureSkipTLSVerify');
  }
}
