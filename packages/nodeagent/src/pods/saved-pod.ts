import { equalJson, type Pod } from '@coracle/api';
import type { Log } from '@coracle/client';
import type { SourceReader } from '../model/sources.ts';
import type { Checkpoint, Checkpoints } from '../system/checkpoints.ts';
import { SavedSources } from '../volumes/saved-sources.ts';

export interface PodRecord {
  /** With the status that the agent last worked out. */
  pod: Pod;
  /** By name, where its volumes are on the node. */
  volumes: [string, string][];
}

export const podCheckpoint = (checkpoints: Checkpoints, podUid: string) => checkpoints.ofPod<PodRecord>(podUid, 'pod');

/** All that the next agent needs to keep one pod's containers running without the API server. */
export class SavedPod {
  readonly sources: SavedSources;
  readonly #checkpoint: Checkpoint<PodRecord>;
  #saved: PodRecord | undefined;
  #sourcesAreStale = true;

  constructor(checkpoints: Checkpoints, podUid: string, sources: SourceReader, log: Log) {
    this.#checkpoint = podCheckpoint(checkpoints, podUid);
    this.sources = new SavedSources(sources, checkpoints.ofPod(podUid, 'sources'), log);
  }

  read(): PodRecord | undefined {
    return this.#checkpoint.read();
  }

  sourcesChanged(): void {
    this.#sourcesAreStale = true;
  }

  /** Writes only what has changed. */
  save(record: PodRecord, running: AbortSignal): void {
    if (this.#sourcesAreStale && !this.sources.isCutOff) {
      this.#sourcesAreStale = false;
      void this.sources.save(record.pod, running);
    }
    // The version alone is worth no write: the API server's pod replaces this one when it is heard from.
    const content = ({ pod, volumes }: PodRecord) => [
      { ...pod.metadata, resourceVersion: '' },
      pod.spec,
      pod.status,
      volumes,
    ];
    if (this.#saved && equalJson(content(this.#saved), content(record))) return;
    this.#saved = record;
    this.#checkpoint.write(record);
  }

  /** A pod that is known to be deleted must not be taken up again. */
  forget(): void {
    this.#checkpoint.remove();
  }
}
