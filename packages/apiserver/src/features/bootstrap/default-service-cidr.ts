import { type Cidr, DEFAULT_SERVICE_CIDR, equalJson, formatCidr, ServiceCIDRs } from '@coracle/api';
import type { ServerContext } from '../../core/request/context.ts';

/** The flag decides, and may have changed since the last start. So the server rewrites what no client may change. */
export async function ensureDefaultServiceCidr({
  store,
  objects,
  flags,
}: ServerContext<{ serviceClusterIpRange: Cidr }>): Promise<void> {
  const name = DEFAULT_SERVICE_CIDR;
  const spec = { cidrs: [formatCidr(flags.serviceClusterIpRange)] };
  const current = store.get(ServiceCIDRs, undefined, name)?.object;
  if (!current) await objects.ensure(ServiceCIDRs, { metadata: { name }, spec });
  else if (!equalJson(current.spec, spec))
    await objects.update(ServiceCIDRs, { name }, (object) => void Object.assign(object, { spec }));
}
