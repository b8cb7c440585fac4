import { KUBERNETES_VERSION, splitApiVersion } from '@coracle/api';
import { chooseFormat, parseAccept, TEXT_FORMATS } from '../../core/request/accept.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import { catalog, type Group } from './catalog.ts';
import { aggregatedDiscovery, apiGroup, apiResourceList } from './documents.ts';

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

const VERSION = {
  major: '1',
  minor: '34',
  gitVersion: KUBERNETES_VERSION,
  gitCommit: '',
  gitTreeState: '',
  buildDate: '',
  goVersion: '',
  compiler: `node${process.version}`,
  platform: `${process.platform}/${process.arch === 'x64' ? 'amd64' : process.arch}`,
};

/** Serves `/version`, `/api` and `/apis`. It goes after the extensions, which may answer for their own groups. */
export function createDiscovery(registry: Registry, extensions: readonly Extension[]): Extension {
  const groupsWhere = (isShown: (group: string) => boolean) =>
    catalog(
      registry.all().filter(({ resource }) => isShown(splitApiVersion(resource.apiVersion).group)),
      extensions.flatMap((extension) => extension.discovery?.() ?? []).filter(({ group }) => isShown(group)),
    );

  function replyTo(request: ApiRequest): Reply | undefined {
    const [root = '', ...rest] = request.target.segments;
    if (root === '')
      return {
        body: { paths: ['/api', '/apis', '/healthz', '/livez', '/metrics', '/openapi/v3', '/readyz', '/version'] },
      };
    if (root === 'version' && rest.length === 0) return { body: VERSION };
    if (root !== 'api' && root !== 'apis') return undefined;
    const isUnderRoot = (group: string) => (group === '') === (root === 'api');
    if (rest.length === 0)
      return { ...describeRoot(request, root, groupsWhere(isUnderRoot)), headers: { Vary: 'Accept' } };
    const [name, version] = root === 'api' ? ['', ...rest] : rest;
    const [group] = groupsWhere((each) => each === name && isUnderRoot(each));
    if (!version) return group && { body: { kind: 'APIGroup', apiVersion: 'v1', ...apiGroup(group) } };
    const found = group?.versions.find((each) => each.version === version);
    return found && { body: apiResourceList(found) };
  }

  return {
    handle(request) {
      const { isResource, verb } = request.attributes;
      const reply = !isResource && verb === 'get' ? replyTo(request) : undefined;
      if (reply && request.target.segments[0]) chooseFormat(request, reply.body === VERSION ? ['json'] : TEXT_FORMATS);
      return reply && Promise.resolve(reply);
    },
  };
}

function describeRoot({ incoming, socket }: ApiRequest, root: 'api' | 'apis', groups: Group[]): Reply {
  const wantsAggregated = parseAccept(incoming.headers.accept ?? '').some(
    ({ parameters }) => parameters.get('as') === 'APIGroupDiscoveryList' && parameters.get('v') === 'v2',
  );
  if (wantsAggregated) return { body: aggregatedDiscovery(groups), contentType: AGGREGATED };
  if (root === 'apis') return { body: { kind: 'APIGroupList', apiVersion: 'v1', groups: groups.map(apiGroup) } };
  const serverAddress = `${socket.localAddress}:${socket.localPort}`;
  const serverAddressByClientCIDRs = [{ clientCIDR: '0.0.0.0/0', serverAddress }];
  return { body: { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs } };
}
