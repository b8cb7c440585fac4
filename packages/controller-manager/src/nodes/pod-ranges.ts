import { type Cidr, formatCidr, Nodes, tryParseCidr } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileEach } from '../framework/reconciling.ts';

/** Gives each node its own part of the cluster's pod addresses. The Nodes themselves are the record of what is taken. */
export function podRangeController({ informers, events, settings }: Context): Reconciler | undefined {
  const { clusterCidr, nodeCidrMaskSize, serviceClusterIpRange, loadBalancerRange } = settings;
  if (!clusterCidr) return undefined;
  const nodes = informers.of(Nodes);
  const onFreed = onChange(nodes, ({ type }) =>
    type === 'deleted' ? keysOf(nodes.list().filter((node) => !node.spec.podCIDR)) : [],
  );

  const reconciler = reconcileEach(nodes, [onFreed], async (node, { client }) => {
    if (node.spec.podCIDR) return;
    const taken = [
      serviceClusterIpRange,
      loadBalancerRange,
      ...nodes.list().map(({ spec }) => tryParseCidr(spec.podCIDR ?? '')),
    ];
    const podCIDR = firstFreeRange(
      clusterCidr,
      nodeCidrMaskSize,
      taken.filter((range) => range !== undefined),
    );
    if (podCIDR) await client.patch(Nodes, node.metadata, { spec: { podCIDR, podCIDRs: [podCIDR] } });
    else
      events.warning(
        node,
        'CIDRNotAvailable',
        `no /${nodeCidrMaskSize} is left in ${formatCidr(clusterCidr)}; remove a node or widen --cluster-cidr`,
      );
  });
  // One at a time, and each sees the write of the last, so no range is given twice.
  return { ...reconciler, concurrency: 1 };
}

/** The lowest part of `whole` with this prefix length that overlaps none of `taken`. */
export function firstFreeRange(whole: Cidr, prefixLength: number, taken: readonly Cidr[]): string | undefined {
  const size = 2 ** (32 - prefixLength);
  let first = whole.first;
  for (const range of taken.toSorted((a, b) => a.first - b.first)) {
    if (range.first >= first + size) break;
    first = Math.max(first, Math.ceil((range.first + range.size) / size) * size);
  }
  return first + size <= whole.first + whole.size ? formatCidr({ first, prefixLength, size }) : undefined;
}
