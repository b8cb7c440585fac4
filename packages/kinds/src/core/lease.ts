import { type Lease, Leases } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { builtIn } from '../kind/served.ts';
import { validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';

export const leaseKind = builtIn(Leases, {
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
