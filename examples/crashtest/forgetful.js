// The bug: it replaces a password that it does not remember, and does not remember the new one either.
// After a crash each of its writes wakes it for the next, and it never comes to rest.
import { randomUUID } from 'node:crypto';
import { Secrets } from 'coracle/client';
import { informers, nameOf, operate, ownedBy } from './operate.js';

const remembered = new Set();

await operate([Secrets], async (website, client) => {
  const secret = informers.of(Secrets).get(nameOf(website));
  if (secret && remembered.has(secret.data.password)) return;
  const password = btoa(randomUUID());
  if (!secret) remembered.add(password);
  await client.apply(Secrets, { metadata: ownedBy(website), data: { password } });
});
