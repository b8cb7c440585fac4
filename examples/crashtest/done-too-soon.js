// The bug: it notes a generation as done before it has written the status.
// After a conflict, the next turn finds nothing to do, and the status stays different.
import { operate, Websites } from './operate.js';

const done = new Map();

await operate([], async (website, client) => {
  const { uid, generation, name } = website.metadata;
  if (done.get(uid) === generation) return;
  done.set(uid, generation);
  await client.updateStatus(Websites, { ...website, status: { url: `http://${name}/` } });
});
