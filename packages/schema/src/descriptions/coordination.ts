import type { Descriptions } from './format.ts';

export const coordination: Descriptions = {
  Lease: {
    _: 'A lock that lapses unless it is renewed. Controllers elect a leader with one, and nodes show that they are alive.',
    spec: 'The state of the lock, which its contenders write themselves.',
  },
  LeaseSpec: {
    _: 'Who holds a Lease, and for how long.',
    holderIdentity: 'Who holds it now. If empty, it is free.',
    leaseDurationSeconds: 'How long the others wait without seeing a renewal before they take it.',
    acquireTime: 'When the present holder took it.',
    renewTime: 'When the holder last renewed it.',
    leaseTransitions: 'How many times it has changed hands.',
    strategy: 'How the cluster is to pick the holder, such as OldestEmulationVersion. It is behind a feature gate.',
    preferredHolder: 'Asks the holder to step down in favour of this one. It needs a `strategy`.',
  },
};
