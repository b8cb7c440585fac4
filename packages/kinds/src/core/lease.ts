// A Lease is a small object that its holder keeps renewing, to show that it is alive. Nodes use one as their heartbeat,
// and replicas of a component to elect a leader. Like every kind, it adds only its own rules to the one write path.
// Upstream's counterparts are pkg/registry/coordination/lease and pkg/apis/coordination/validation.

import { type Lease, Leases } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { builtIn } from '../kind/served.ts';
import { validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';

export const leaseKind = builtIn(Leases, {
  dropDisabledFields: disabled('spec.strategy', 'spec.preferredHolder'),
  validate: validating((lease) => {
    lease
      .at('spec')
      .at('leaseDurationSeconds')
      .is((seconds) => (seconds > 0 ? [] : ['must be greater than 0']));
    lease.at('spec').at('leaseTransitions').is(nonNegative);
  }),
  createOnUpdate: true,
  // A blind write would make two leaders.
  updateNeedsVersion: true,
  columns: table<Lease>(column('Holder', ({ spec }) => spec.holderIdentity ?? '')),
});
