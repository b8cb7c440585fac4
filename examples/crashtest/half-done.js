// The bug: it takes its first write as a sign that it has made the second too.
// A crash between the two leaves the ConfigMap missing for good.
import { randomUUID } from 'node:crypto';
import { ConfigMaps, Secrets } from 'coracle/client';
import { nameOf, operate, ownedBy, pageOf } from './operate.js';

await operate([], async (website, client) => {
  if (await client.find(Secrets, nameOf(website))) return;
  await client.create(Secrets, { metadata: ownedBy(website), stringData: { password: randomUUID() } });
  await client.create(ConfigMaps, { metadata: ownedBy(website), data: pageOf(website) });
});
