import type { EndpointSlice } from '../objects/kinds.generated.ts';

/** Says which Service an EndpointSlice belongs to. */
export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/** The reasons of the Events by which a node says that it cannot serve a Service, and that it can again. */
export const RULES_EVENTS = { failed: 'FailedToLoadRules', loaded: 'LoadedRules' } as const;

/** The endpoints in these slices that are ready to serve one port of a Service. */
export function readyEndpoints(slices: readonly EndpointSlice[], service: string, portName: string) {
  return slices.flatMap(({ metadata, ports, endpoints = [] }) => {
    const port = ports?.find(({ name = '' }) => name === portName)?.port;
    if (!port || metadata.labels?.[SERVICE_NAME_LABEL] !== service) return [];
    return endpoints.flatMap(({ addresses: [address], conditions, targetRef }) =>
      address && conditions?.ready !== false ? { address, port, targetRef } : [],
    );
  });
}
