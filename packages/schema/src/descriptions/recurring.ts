// Fields that mean the same in many types.
import type { TypeDescriptions } from './format.ts';

/** Kubernetes' conformance suite looks for the first words of `apiVersion` and `metadata`. */
export const objectFields = {
  apiVersion: 'APIVersion defines which group and version the fields belong to, such as apps/v1.',
  kind: 'What sort of object this is, such as Deployment.',
  metadata: "Standard object's metadata: its name, labels, owners and version.",
};

export const spec = 'What you ask for. The cluster works to make it so.';
export const status = 'What the cluster has observed. It is written by the cluster, and may lag behind `spec`.';
export const specAndStatus = { spec, status };

export const observedGeneration =
  'The `metadata.generation` that this status reports on. While it is lower, the latest change has not been seen.';

export const conditions = 'Yes-or-no findings about the object, each with its reason. There is one for each type.';

export const conditionFields = {
  status: 'Whether it holds: True, False or Unknown.',
  lastTransitionTime: 'When `status` last changed.',
  reason: 'Why it has this status, as one CamelCase word for programs to match.',
  message: 'Why it has this status, in words for people.',
};

/** `type` says which findings there are. */
export function conditionOf(owner: string, type: string): TypeDescriptions {
  return { _: `One yes-or-no finding about ${owner}.`, type, ...conditionFields };
}

export const protocol = 'TCP (the default), UDP or SCTP.';

export const appProtocol =
  'A hint to proxies about what is spoken on the port, such as http, kubernetes.io/h2c or kubernetes.io/ws.';

export const portStatus = {
  _: 'How one port of a load balancer is doing.',
  port: 'The number on which the load balancer listens.',
  protocol: 'Whether that port is TCP, UDP or SCTP.',
  error: 'What is wrong with the port, as a CamelCase word. Absent while it works.',
};

export const loadBalancerAddress = {
  _: 'One address at which a load balancer takes traffic.',
  ip: 'Set if clients reach the load balancer by IP address.',
  hostname: 'Set if clients reach the load balancer by DNS name.',
  ports: 'How each of its ports is doing.',
};

export const serviceReference = {
  _: 'A Service that the API server calls over HTTPS.',
  namespace: 'The namespace that the Service is in.',
  name: 'The Service to call. Its certificate must be valid for NAME.NAMESPACE.svc.',
  port: "Which of the Service's ports to call. Default 443.",
};

export const webhookService = { ...serviceReference, path: 'The URL path to post to, such as /validate.' };

export const webhookClientConfig = {
  _: 'Where a webhook is, and how to trust it. Give either `service` or `url`.',
  service: 'For a webhook that runs in the cluster: the Service in front of it.',
  url: 'For a webhook anywhere else: its https:// address, with no user, query or fragment.',
  caBundle: "The authorities that may sign the webhook's certificate, as PEM in base64. By default, the system's.",
};
