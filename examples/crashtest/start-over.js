// The bug: it clears away a claim that has no page yet, as the remains of a failed attempt, and the data goes with it.
import { ConfigMaps, PersistentVolumeClaims } from 'coracle/client';
import { nameOf, operate, ownedBy, pageOf } from './operate.js';

const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };

await operate([ConfigMaps, PersistentVolumeClaims], async (website, client) => {
  if (await client.find(ConfigMaps, nameOf(website))) return;
  await client.delete(PersistentVolumeClaims, nameOf(website));
  await client.create(PersistentVolumeClaims, { metadata: ownedBy(website), spec });
  await client.create(ConfigMaps, { metadata: ownedBy(website), data: pageOf(website) });
});
