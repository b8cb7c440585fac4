import { findCondition, isCidr, type Node, type NodeSpec, Nodes } from '@coracle/api';
import { column, NONE, table, wide } from '../kind/columns.ts';
import { rangeWarnings } from '../kind/deprecations.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { roundUpToMilli } from '../kind/quantities.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { checkAmount } from '../pod/resources.ts';
import { TAINT_EFFECTS } from '../pod/scheduling.ts';
import { type Field, validating } from '../validation/field.ts';
import { cidr, labelValue, qualifiedName } from '../validation/formats.ts';

function defaults({ spec, status }: Node): void {
  if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
  else if (spec.podCIDRs) spec.podCIDR = spec.podCIDRs[0];
  roundUpToMilli(status.capacity);
  roundUpToMilli(status.allocatable);
  if (status.capacity) status.allocatable ??= { ...status.capacity };
}

function checkSpec(node: Field<Node>, old: NodeSpec | undefined): void {
  const spec = node.at('spec');
  // Taints began as an annotation, and Kubernetes still reports them under `metadata`.
  const metadata = node.at('metadata');
  const seen = new Set<string>();
  for (const taint of spec.at('taints').reportedAt(metadata.child('taints')).items()) {
    taint.at('key').mustBe(qualifiedName);
    taint.at('value').is(labelValue);
    taint.at('effect').required().oneOf(TAINT_EFFECTS);
    taint.holding(`${taint.value?.key}:${taint.value?.effect}`).uniqueIn(seen);
  }
  const ranges = spec.at('podCIDRs');
  for (const range of ranges.items()) range.mustBe(cidr);
  const families = new Set(ranges.value?.filter(isCidr).map((range) => range.includes(':')));
  if (ranges.length > 1 && families.size < ranges.length)
    ranges.invalid('may specify no more than one CIDR for each IP family');
  if (old && spec.value?.externalID !== old.externalID) spec.at('externalID').forbidden('may not be updated');
  if (old?.podCIDRs && String(spec.value?.podCIDRs) !== String(old.podCIDRs)) {
    spec.at('podCIDRs').forbidden('node updates may not change podCIDR except from "" to valid');
  }
  if (old?.providerID && spec.value?.providerID !== old.providerID) {
    spec.at('providerID').forbidden('node updates may not change providerID except from "" to valid');
  }
}

function checkStatus(node: Field<Node>): void {
  for (const key of ['capacity', 'allocatable'] as const) {
    const amounts = node.at('status').at(key);
    for (const [name, amount] of amounts.entries()) checkAmount(name, amount.reportedAt(amounts.child(name)));
  }
}

const addressOf = (type: string) => (node: Node) =>
  node.status.addresses?.find((each) => each.type === type)?.address ?? NONE;

const columns = table<Node>(
  column('Status', ({ spec, status }) => {
    const ready = findCondition(status.conditions, 'Ready')?.status;
    const readiness = ready === undefined ? 'Unknown' : ready === 'True' ? 'Ready' : 'NotReady';
    return spec.unschedulable ? `${readiness},SchedulingDisabled` : readiness;
  }),
  column('Roles', ({ metadata: { labels = {} } }) => {
    const roles = Object.keys(labels).flatMap((key) => /^node-role\.kubernetes\.io\/(.+)/.exec(key)?.[1] ?? []);
    return roles.sort().join(',') || labels['kubernetes.io/role'] || NONE;
  }),
).concat(
  column('Version', ({ status }) => status.nodeInfo?.kubeletVersion ?? ''),
  wide('Internal-IP', addressOf('InternalIP')),
  wide('External-IP', addressOf('ExternalIP')),
  wide('OS-Image', ({ status }) => status.nodeInfo?.osImage || '<unknown>'),
  wide('Kernel-Version', ({ status }) => status.nodeInfo?.kernelVersion || '<unknown>'),
  wide('Container-Runtime', ({ status }) => status.nodeInfo?.containerRuntimeVersion || '<unknown>'),
);

export const nodeKind = builtIn(Nodes, {
  defaults,
  dropDisabledFields: disabled('spec.configSource', 'status.config'),
  // A node registers with its capacity and addresses.
  createsWithStatus: true,
  validate: validating((node, old) => {
    checkSpec(node, old?.spec);
    checkStatus(node);
  }),
  warnings: ({ spec: { externalID, podCIDRs = [] } }) => [
    ...(externalID ? ['spec.externalID: this field is deprecated, and is unused by Kubernetes'] : []),
    ...podCIDRs.flatMap((range, index) => rangeWarnings(range, `spec.podCIDRs[${index}]`)),
  ],
  columns,
  fields: selectable({ 'spec.unschedulable': ({ spec }) => String(spec.unschedulable ?? false) }),
  subresources: {
    status: {
      type: 'part',
      validate: validating<Node, Node>((node) => {
        checkStatus(node);
        const seen = new Set<string>();
        for (const address of node.at('status').at('addresses').items())
          address.holding(`${address.value?.type} ${address.value?.address}`).uniqueIn(seen);
      }),
    },
  },
});
