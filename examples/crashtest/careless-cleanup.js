// The bug: it takes any error of a delete to mean that the object is gone already.
// After a 500 it removes its finalizer all the same, and the ConfigMap is leaked.
import { addFinalizer, ConfigMaps, removeFinalizer } from 'coracle/client';
import { nameOf, operate, pageOf, Websites } from './operate.js';

await operate([], async (website, client) => {
  if (website.metadata.deletionTimestamp) {
    await client.delete(ConfigMaps, nameOf(website)).catch(() => {});
    await removeFinalizer(client, Websites, website, 'example.com/page');
    return;
  }
  await addFinalizer(client, Websites, website, 'example.com/page');
  await client.apply(ConfigMaps, { metadata: nameOf(website), data: pageOf(website) });
});
