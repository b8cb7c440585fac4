// An Ingress is a set of rules for HTTP, and means nothing until some controller turns it into a proxy's configuration.
// Kubernetes has no such controller of its own. This one runs HAProxy while there is an Ingress of its class.
import {
  type EndpointSlice,
  EndpointSlices,
  heldAddress,
  type Ingress,
  IngressClasses,
  Ingresses,
  type IngressProblem,
  isServedByCoracle,
  messageOf,
  objectKey,
  type Pod,
  Pods,
  SERVICE_NAME_LABEL,
  Services,
} from '@coracle/api';
import { type Change, type EventRecorder, onChange, type Turn } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { writeStatus } from '../framework/reconciling.ts';
import { secretsOf } from './certificates.ts';
import { Detours } from './detours.ts';
import { type Observed, planProxy } from './plan.ts';
import { IngressProxy } from './proxy.ts';
import { TlsSecrets } from './tls-secrets.ts';

/** All Ingresses share one configuration, so there is one key. */
const ALL = 'all';
/** The proxy outlives the last Ingress by this long, so that replacing one does not restart it. */
const LINGER_MS = 60_000;
/** Events expire, so a problem that lasts is told again. */
const REMIND_MS = 30 * 60_000;
const MAX_EVENTS_PER_INGRESS = 10;

export function ingressController(context: Context): Reconciler {
  const { informers, events, settings } = context;
  const [ingresses, classes] = [informers.of(Ingresses), informers.of(IngressClasses)];
  const [services, slices, pods] = [informers.of(Services), informers.of(EndpointSlices), informers.of(Pods)];
  const [proxy, secrets, tell] = [new IngressProxy(context), new TlsSecrets(informers, ALL), problemTeller(events)];
  const detours = new Detours(informers);
  const usersOfService = ingresses.index(servicesOf);
  const slicesOfService = slices.index((slice) => (slice.addressType === 'IPv4' ? [serviceOf(slice)] : []));
  const ifUsed = (service: string) => (usersOfService(service).length > 0 ? [ALL] : []);
  let lastNeeded = 0;

  function ifAddressMoved({ type, object, previous = object }: Change<Pod>): string[] {
    const hasMoved = type !== 'modified' || heldAddress(object) !== heldAddress(previous);
    return hasMoved && ingresses.inNamespace(object.metadata.namespace).length > 0 ? [ALL] : [];
  }

  function observe(): Observed {
    const addresses = new Map<string, Set<string | undefined>>();
    return {
      findService: (namespace, name) => services.get({ namespace, name }),
      findKeyPair: (name) => secrets.get(name),
      slicesOf: (service) => slicesOfService(objectKey(service.metadata)),
      hasPodAt(namespace, address) {
        const known = addresses.get(namespace) ?? new Set(pods.inNamespace(namespace).map(heldAddress));
        addresses.set(namespace, known);
        return known.has(address);
      },
      leadsElsewhere: (...destination) => detours.leadsElsewhere(...destination),
      clusterRanges: [settings.clusterCidr, settings.serviceClusterIpRange, settings.loadBalancerRange].flatMap(
        (range) => range ?? [],
      ),
    };
  }

  /** An Ingress gets the address once the proxy answers there, and loses it when it is no longer Coracle's. */
  async function writeAddresses(turn: Turn, served: ReadonlySet<Ingress>): Promise<void> {
    const { address: ip, state } = proxy;
    if (!ip) return;
    const writes = ingresses.list().map(async (ingress) => {
      const hasAddress = ingress.status.loadBalancer?.ingress?.some((each) => each.ip === ip);
      if (served.has(ingress) ? state.ready : hasAddress)
        await writeStatus(turn, ingresses, ingress, { loadBalancer: served.has(ingress) ? { ingress: [{ ip }] } : {} });
    });
    // One that is refused must not keep the others from theirs.
    const failure = (await Promise.allSettled(writes)).find((each) => each.status === 'rejected');
    if (failure) throw failure.reason;
  }

  return {
    triggers: [
      onChange(ingresses, () => [ALL]),
      onChange(classes, () => [ALL]),
      onChange(services, ({ object }) => ifUsed(objectKey(object.metadata))),
      onChange(slices, ({ object, previous = object }) => [object, previous].map(serviceOf).flatMap(ifUsed)),
      onChange(pods, ifAddressMoved),
      ...detours.triggers(ALL),
      secrets,
      ...proxy.triggers(ALL),
    ],
    async reconcile(_key, turn) {
      const allClasses = classes.list();
      const ours = ingresses.list().filter((each) => isServedByCoracle(each, allClasses));
      await secrets.refresh(turn.client, ours.flatMap(secretsOf));
      if (ours.length === 0 && !proxy.service) return;

      const { files, served, problems } = planProxy(ours, observe());
      const withFault = (fault: string | undefined) => [
        ...(fault ? served.map((ingress) => proxyProblem(ingress, fault)) : []),
        ...problems,
      ];
      await proxy.run(turn.client, files).catch((error) => {
        tell(withFault(messageOf(error)));
        throw error;
      });
      const { state } = proxy;
      tell(withFault(state.ready ? undefined : state.fault));
      await writeAddresses(turn, new Set(served));

      lastNeeded = ours.length > 0 ? Number.POSITIVE_INFINITY : Math.min(lastNeeded, Date.now());
      const left = lastNeeded + LINGER_MS - Date.now();
      if (left > 0) turn.requeueAfter(Math.min(left, REMIND_MS));
      else await proxy.remove(turn.client);
    },
  };
}

function proxyProblem(ingress: Ingress, fault: string): IngressProblem {
  return { ingress, reason: 'ProxyNotRunning', message: `The proxy in kube-system does not run: ${fault}` };
}

/** Gives a function that takes all present problems, and records an Event for those that are news. */
function problemTeller(events: EventRecorder) {
  let toldAt = new Map<string, number>();
  return (problems: readonly IngressProblem[]): void => {
    const earlier = toldAt;
    const counts = new Map<Ingress, number>();
    toldAt = new Map();
    for (const { ingress, reason, message } of problems) {
      const [key, count] = [`${ingress.metadata.uid} ${message}`, counts.get(ingress) ?? 0];
      if (toldAt.has(key) || count >= MAX_EVENTS_PER_INGRESS) continue;
      counts.set(ingress, count + 1);
      const last = earlier.get(key) ?? 0;
      const isDue = Date.now() - last >= REMIND_MS;
      if (isDue) events.warning(ingress, reason, message);
      toldAt.set(key, isDue ? Date.now() : last);
    }
  };
}

function servicesOf({ metadata: { namespace }, spec: { defaultBackend, rules = [] } }: Ingress): string[] {
  const backends = [defaultBackend, ...rules.flatMap(({ http }) => http?.paths?.map(({ backend }) => backend) ?? [])];
  return backends.flatMap((backend) => (backend?.service ? objectKey({ namespace, name: backend.service.name }) : []));
}

const serviceOf = ({ metadata: { namespace, labels } }: EndpointSlice) =>
  objectKey({ namespace, name: labels?.[SERVICE_NAME_LABEL] ?? '' });
