// The API server's share in `settled()` and `reset()` of coracle/testing. It is plugged in only with `--testing`.
import { type Busy, badRequest, forbidden, type Progress, TESTING_PATHS } from '@coracle/api';
import { MASTERS } from '@coracle/api/access';
import { createSettle } from '@coracle/client';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import type { Storage } from '../../core/storage/storage.ts';
import type { Watches } from '../../core/watch/watches.ts';
import { Baseline } from './baseline.ts';
import { Fence } from './fence.ts';
import { isNews } from './writes.ts';

export function createTesting(
  { storage, registry, watches }: { storage: Storage; registry: Registry; watches: Watches },
  others: readonly Extension[],
): Extension & Pick<Fence, 'guard'> {
  const fence = new Fence(storage);
  const settle = createSettle();
  // After a restart, anything may have been written last.
  const lastWrites = new Map([...storage.cache.collections()].map(({ name }) => [name, storage.resourceVersion]));
  let changes = 0;
  let baseline: Baseline | undefined;

  storage.followAll((change) => {
    if (!isNews(change)) return;
    changes++;
    lastWrites.set(change.collection, change.entry.resourceVersion);
  });

  const present = (): Progress => ({
    state: `${performance.timeOrigin}+${changes}`,
    versions: Object.fromEntries([...lastWrites].map(([collection, version]) => [collection, String(version)])),
    isResetting: fence.isClosed,
  });

  /** A watch with a selector hears nothing of most writes. A bookmark tells it that it has missed none. */
  async function progress(): Promise<Progress & Busy> {
    const before = present();
    const busy = await settle(before);
    const now = present();
    watches.bookmarkUpTo(lastWrites);
    return { ...now, busy: busy.length === 0 && now.state !== before.state ? ['objects are being written'] : busy };
  }

  async function restore(): Promise<Progress & Busy> {
    const saved = baseline;
    if (!saved) throw badRequest('the API server has restarted, and lost the state that a reset goes back to');
    await fence.close((path) => saved.hasLease(path));
    // Even if no object differs, what the components remember must be dropped.
    changes++;
    await saved.restore();
    return progress();
  }

  function resume(): Promise<Progress & Busy> {
    for (const extension of others) extension.forget?.();
    fence.open();
    changes++;
    return progress();
  }

  function save(): Promise<Progress & Busy> {
    baseline = new Baseline(storage, registry);
    return progress();
  }

  const actions = new Map<string, () => Promise<object>>([
    [TESTING_PATHS.progress, progress],
    [TESTING_PATHS.save, save],
    [TESTING_PATHS.restore, restore],
    [TESTING_PATHS.resume, resume],
  ]);

  return {
    guard: (request, serve) => fence.guard(request, serve),
    handle({ attributes: { path, verb }, user }: ApiRequest) {
      const action = verb === 'post' ? actions.get(path) : undefined;
      if (!action) return undefined;
      if (!user.groups.includes(MASTERS))
        throw forbidden({ group: '', resource: path }, '', `only the group ${MASTERS} may do this`);
      return action().then((body) => ({ body }));
    },
  };
}
