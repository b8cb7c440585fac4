import type { EndpointConditions, EndpointSlice, Service } from '../objects/kinds.generated.ts';

/** Says which Service an EndpointSlice belongs to. */
export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/** The reasons of the Events by which a node says that it cannot serve a Service, and that it can again. */
export const RULES_EVENTS = { failed: 'FailedToLoadRules', loaded: 'LoadedRules' } as const;

type HasConditions = { conditions?: EndpointConditions | undefined };

export const isEndpointReady = ({ conditions }: HasConditions): boolean => conditions?.ready !== false;

/** The endpoints in these slices that are ready to serve one port of a Service. */
export function readyEndpoints(slices: readonly EndpointSlice[], service: string, portName: string) {
  return slices.flatMap(({ metadata, ports, endpoints = [] }) => {
    const port = ports?.find(({ name = '' }) => name === portName)?.port;
    if (!port || metadata.labels?.[SERVICE_NAME_LABEL] !== service) return [];
    return endpoints.flatMap(({ addresses: [address], conditions, targetRef }) =>
      address && isEndpointReady({ conditions }) ? { address, port, targetRef } : [],
    );
  });
}

/** Where a proxy sends traffic: to the ready ones or, when there is none, to those that still serve while they shut down. */
export function usableEndpoints<T extends HasConditions>(candidates: readonly T[]): T[] {
  const ready = candidates.filter(isEndpointReady);
  if (ready.length > 0) return ready;
  return candidates.filter(({ conditions }) => conditions?.terminating && conditions.serving !== false);
}

const UNPROXIED_LABELS = ['service.kubernetes.io/service-proxy-name', 'service.kubernetes.io/headless'];

/** The label, if any, that tells the nodes' proxies to leave a Service or an EndpointSlice alone. */
export const unproxiedLabel = ({ labels }: Service['metadata']): string | undefined =>
  UNPROXIED_LABELS.find((label) => labels?.[label] !== undefined);
