// The bug: its clean-up fails if there is nothing left to clean up.
// After a crash between the delete and the removal of its finalizer, the Website's deletion hangs.
import { addFinalizer, ConfigMaps, removeFinalizer } from 'coracle/client';
import { nameOf, operate, pageOf, Websites } from './operate.js';

await operate([], async (website, client) => {
  if (website.metadata.deletionTimestamp) {
    const page = await client.get(ConfigMaps, nameOf(website));
    await client.delete(ConfigMaps, page.metadata);
    await removeFinalizer(client, Websites, website, 'example.com/page');
    return;
  }
  await addFinalizer(client, Websites, website, 'example.com/page');
  await client.apply(ConfigMaps, { metadata: nameOf(website), data: pageOf(website) });
});
