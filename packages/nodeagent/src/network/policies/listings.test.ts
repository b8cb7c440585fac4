import { PEERS_LABEL } from '@coracle/api';
import { expect, test } from 'vitest';
import { Listings } from './listings.ts';
import { PolicyPlanner } from './ruleset.ts';

const slice = (namespace, ...endpoints) => ({
  metadata: { namespace, name: 'peers', labels: { [PEERS_LABEL]: 'group' } },
  endpoints: endpoints.map(([address, uid, nodeName = 'here']) => ({
    addresses: [address],
    nodeName,
    targetRef: { uid },
  })),
});

test("a pod's traffic is held back for as long as a peer list takes its address for an earlier pod", () => {
  const listings = new Listings('here');
  const pods = new Map(['10.0.0.2', '10.0.0.3'].map((address) => [address, { metadata: { uid: address } }]));
  function heldBackAfter(object) {
    listings.update({ type: 'modified', object });
    const view = { pods, mistaken: listings.mistaken(pods), policiesIn: () => [], slicesOf: () => [] };
    return [...new PolicyPlanner('10.96.0.10').plan(view).collections.get('mistaken').elements.keys()];
  }
  const others = [
    ['10.0.0.3', '10.0.0.3'],
    ['10.0.1.2', 'far', 'there'],
  ];
  expect(heldBackAfter(slice('kube-system', ['10.0.0.2', 'earlier'], ...others))).toEqual(['10.0.0.2']);
  expect(heldBackAfter(slice('kube-system', ...others))).toEqual([]);
  expect(heldBackAfter(slice('shop', ['10.0.0.2', 'written by a user']))).toEqual([]);
});
