// Serves `coracle.dev/v1`, from which `coracle why`, `trace` and `history` learn what objects do not tell.
import {
  badRequest,
  forbidden,
  JOURNAL_API_VERSION,
  JOURNAL_GROUP,
  messageOf,
  methodNotAllowed,
  notFound,
} from '@coracle/api';
import { paced } from '@coracle/schema';
import type { ServerContext } from '../../core/request/context.ts';
import type { Authorizer, DiscoveredResource, Extension } from '../../core/request/interfaces.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import type { ServedKind } from '../../core/request/served-kind.ts';
import type { Agents } from '../relay/agents.ts';
import { followChain, type Subject } from './chain.ts';
import { History } from './history.ts';
import { historyOf } from './object-history.ts';
import { Placements } from './placements.ts';
import { type Reader, readerOf } from './reader.ts';
import { Refusals } from './refusals.ts';
import { askSockets } from './sockets.ts';
import { toTrace } from './traces.ts';

const RESOURCES: DiscoveredResource[] = [
  { name: 'histories', singularName: 'history', kind: 'History', namespaced: true, verbs: ['get'] },
  { name: 'placements', singularName: 'placement', kind: 'Placement', namespaced: true, verbs: ['create', 'get'] },
  { name: 'refusals', singularName: 'refusal', kind: 'Refusal', namespaced: true, verbs: ['list'] },
  { name: 'sockets', singularName: '', kind: 'PodSockets', namespaced: true, verbs: ['get'] },
  { name: 'traces', singularName: 'trace', kind: 'Trace', namespaced: true, verbs: ['get'] },
];

/** For OpenAPI, which shows only how to read them. The generic handler does not serve these. */
export const journalKinds: readonly ServedKind[] = RESOURCES.map(({ name, kind, namespaced, verbs }) => ({
  resource: { apiVersion: JOURNAL_API_VERSION, kind, plural: name, namespaced },
  verbs: (['get', 'list'] as const).filter((verb) => verbs.includes(verb)),
}));

export function createJournal({ store }: ServerContext, authorizer: Authorizer, agents: Agents): Extension {
  let history = new History();
  let refusals = new Refusals();
  let placements = new Placements();
  store.followAll((change) => history.record(change));

  async function answer(request: ApiRequest): Promise<{ kind: string } & Record<string, unknown>> {
    const { verb, resource, namespace, name } = request.attributes;
    const reader = readerOf(request.user, authorizer);
    switch (`${verb} ${resource}`) {
      case 'get traces': {
        const subject = readableSubject(request, reader);
        const change = request.query.get('change') ?? undefined;
        if (change !== undefined && !/^\d{1,16}$/.test(change))
          throw badRequest('the ID of a change is a number, as coracle history lists it');
        await store.catchUp();
        const version = change === undefined ? undefined : Number(change);
        const chain = await paced(followChain(history.all(), subject, version), request);
        return {
          kind: 'Trace',
          metadata: { namespace, name },
          ...(await paced(toTrace(chain, reader, placements), request)),
        };
      }
      case 'get histories': {
        const subject = readableSubject(request, reader);
        await store.catchUp();
        const found = await paced(historyOf(history.all(), subject, reader), request);
        return { kind: 'History', metadata: { namespace, name }, ...found };
      }
      case 'list refusals': {
        const items = refusals.list(!namespace && request.query.has('allNamespaces') ? undefined : namespace, reader);
        const metadata = (index: number) => ({ namespace, name: `refusal-${index + 1}` });
        return {
          kind: 'RefusalList',
          metadata: {},
          items: items.map((item, index) => ({ metadata: metadata(index), ...item })),
        };
      }
      case 'get placements': {
        const placement = placements.get(name, reader);
        if (placement?.namespace !== namespace) throw notFound({ group: JOURNAL_GROUP, resource }, name);
        return { kind: 'Placement', metadata: { namespace, name }, ...placement };
      }
      case 'get sockets':
        return {
          kind: 'PodSockets',
          metadata: { namespace, name },
          ...(await askSockets({ store, agents }, request, reader)),
        };
      case 'create placements':
        // Leave to report in one namespace must not reach into another.
        if (namespace) throw methodNotAllowed(`placements are posted to /apis/${JOURNAL_API_VERSION}/placements`);
        placements.addAll(parseBody(await request.readBody()));
        return { kind: 'Status', apiVersion: 'v1', status: 'Success' };
      default:
        throw methodNotAllowed(`${verb} is not supported on ${resource}.${JOURNAL_GROUP}`);
    }
  }

  return {
    discovery: () => [{ group: JOURNAL_GROUP, version: 'v1', resources: RESOURCES }],

    handle(request) {
      const { group, version, resource, subresource } = request.attributes;
      const isOurs = group === JOURNAL_GROUP && version === 'v1' && RESOURCES.some(({ name }) => name === resource);
      if (!isOurs || subresource) return undefined;
      return answer(request).then((body) => ({ body: { apiVersion: JOURNAL_API_VERSION, ...body } }));
    },

    forget() {
      [history, refusals, placements] = [new History(), new Refusals(), new Placements()];
    },

    finished(request) {
      refusals.observe(request);
      const change = request.written && history.recent(Number(request.written.resourceVersion));
      if (!change) return;
      const mutations = request.mutations.slice(0, 10).map(({ by, paths }) => ({ by, paths: paths.slice(0, 10) }));
      change.request ??= { receivedAt: request.receivedAt, timings: request.timings, mutations };
      change.manager ??= request.manager;
    },
  };
}

function readableSubject({ query, attributes: { namespace, name } }: ApiRequest, reader: Reader): Subject {
  const collection = query.get('resource');
  if (!collection) throw badRequest('say of what kind it is with ?resource=, such as ?resource=deployments.apps');
  if (reader.mayRead(collection, namespace, name)) return { collection, namespace, name };
  const problem = `User "${reader.username}" may not read it, and so not its changes`;
  throw forbidden({ group: '', resource: collection }, name, problem);
}

function parseBody(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch (error) {
    throw badRequest(`the body is not JSON: ${messageOf(error)}`);
  }
}
