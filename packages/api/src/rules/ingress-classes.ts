// An IngressClass says which controller serves the Ingresses that name it. Coracle's own proxy is one such controller.
import type { Ingress, IngressClass } from '../objects/kinds.generated.ts';
import { type Cidr, cidrAddress } from '../values/ipv4.ts';

export const INGRESS_CLASS = 'coracle';
export const INGRESS_CONTROLLER = 'coracle.dev/ingress';
export const DEFAULT_INGRESS_CLASS = 'ingressclass.kubernetes.io/is-default-class';
/** How an Ingress named its class before there was a field for it. */
export const INGRESS_CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

/** The proxy's DaemonSet, its Service, and the Secret that holds its configuration all have this name. */
export const INGRESS_PROXY = { namespace: 'kube-system', name: 'coracle-ingress' } as const;
export const INGRESS_PROXY_LABELS = { 'app.kubernetes.io/name': INGRESS_PROXY.name };
/** No registry has it. A node builds it from its own machine's programs. */
export const INGRESS_IMAGE = 'localhost/coracle/ingress:1';

/** The proxy's address is kept for it, so it is known before the first Ingress and stays after the last. */
export const ingressAddress = (loadBalancerRange: Cidr): string => cidrAddress(loadBalancerRange, 1);

export const isBuiltInClass = ({ spec }: IngressClass): boolean => spec.controller === INGRESS_CONTROLLER;

export const isDefaultIngressClass = ({ metadata }: IngressClass): boolean =>
  metadata.annotations?.[DEFAULT_INGRESS_CLASS] === 'true';

/** Of several defaults, another controller's comes before Coracle's, and then the newest wins. */
export function defaultIngressClassOf(classes: readonly IngressClass[]): IngressClass | undefined {
  const age = ({ metadata }: IngressClass) => Date.parse(metadata.creationTimestamp);
  return classes
    .filter(isDefaultIngressClass)
    .sort((a, b) => Number(isBuiltInClass(a)) - Number(isBuiltInClass(b)) || age(b) - age(a))[0];
}

export function ingressClassNameOf({ metadata, spec }: Ingress): string | undefined {
  return spec?.ingressClassName ?? metadata.annotations?.[INGRESS_CLASS_ANNOTATION];
}

/** The class that it names, or else the default. Nothing if there is no such class. */
export function classOfIngress(ingress: Ingress, classes: readonly IngressClass[]): IngressClass | undefined {
  const name = ingressClassNameOf(ingress);
  return name ? classes.find(({ metadata }) => metadata.name === name) : defaultIngressClassOf(classes);
}

export function isServedByCoracle(ingress: Ingress, classes: readonly IngressClass[]): boolean {
  const ingressClass = classOfIngress(ingress, classes);
  return ingressClass !== undefined && isBuiltInClass(ingressClass);
}
