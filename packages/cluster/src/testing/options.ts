import type { CustomResourceDefinition, Draft } from '@coracle/api';
import { COMPONENT_KINDS, type ComponentFlags } from '../parts/folder/config.ts';
import { ClusterError } from '../system/cluster-error.ts';
import type { UpOptions } from '../up/options.ts';
import type { WebhookOption } from './webhooks.ts';

export interface StartOptions {
  /** Nodes that run real containers. They need root and containerd. None by default. */
  nodes?: number;
  /** Nodes whose pods become Ready without running. None by default. */
  simulatedNodes?: number;
  /** As `--controllers`, such as `['*', '-deployment']`. `false` runs no controller manager. */
  controllers?: readonly string[] | false;
  /** `false` runs no scheduler. */
  scheduler?: boolean;
  /** Further flags for each component, such as `{ apiserver: ['--log-level=debug'] }`. */
  flags?: { readonly [Component in keyof ComponentFlags]?: readonly string[] };
  /** The first pause before a crashed container or a Job's failed pod runs again. By default 10 s, as in Kubernetes. */
  backOffMs?: number;
  /** Definitions to install: objects, or paths of manifest files and folders. */
  crds?: readonly (string | Draft<CustomResourceDefinition>)[];
  /** Admission webhooks to install. Even an empty list leads the conversions of `crds` to `webhookServer`. */
  webhooks?: readonly WebhookOption[];
  /** Image archives, or images of the local Docker, to put on the real nodes. */
  images?: readonly string[];
}

function checkFlags(flags: NonNullable<StartOptions['flags']>): void {
  for (const [component, given = []] of Object.entries(flags)) {
    if (!COMPONENT_KINDS.some((kind) => kind === component))
      throw new ClusterError(`flags has "${component}", which is not one of ${COMPONENT_KINDS.join(', ')}.`);
    if (!Array.isArray(given) || !given.every((flag) => typeof flag === 'string'))
      throw new ClusterError(`flags.${component} must be a list such as ['--log-level=debug'].`);
  }
}

export function upOptions(options: StartOptions): UpOptions {
  const { nodes = 0, simulatedNodes, controllers, scheduler, flags = {}, backOffMs } = options;
  checkFlags(flags);
  if (backOffMs !== undefined && !(Number.isInteger(backOffMs) && backOffMs >= 1))
    throw new ClusterError(`backOffMs must be a whole number above 0, not ${backOffMs}.`);
  const backOff = (flag: string) => (backOffMs ? [`--${flag}=${backOffMs}ms`] : []);
  const selection = controllers ? [`--controllers=${controllers.join(',')}`] : [];
  const own: ComponentFlags = {
    // Tests run side by side on busy machines, and no other server could take a slow write over.
    apiserver: ['--testing', '--etcd-timeout=20s'],
    'controller-manager': ['--testing', ...selection, ...backOff('job-back-off')],
    scheduler: ['--testing'],
    nodeagent: ['--testing', ...backOff('crash-back-off')],
  };
  return {
    nodes,
    simulatedNodes,
    flags: Object.fromEntries(COMPONENT_KINDS.map((kind) => [kind, [...(own[kind] ?? []), ...(flags[kind] ?? [])]])),
    without: [
      ...(controllers === false ? ['controller-manager' as const] : []),
      ...(scheduler === false ? ['scheduler' as const] : []),
    ],
  };
}
