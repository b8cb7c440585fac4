import { requireConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import type { PublishedPort } from '../parts/folder/published-port.ts';
import { publishedPorts } from '../parts/publish/publisher.ts';

export interface MachinePorts {
  published?: PublishedPort[];
  /** The name to push to. */
  registry?: string;
}

/** What `--publish` and `--registry` have the cluster open on the machine while it runs. */
export function machinePortsOf(folder: DataFolder): MachinePorts {
  if (folder.isJoined) return {};
  const config = requireConfig(folder);
  return {
    published: config.publish && publishedPorts(config),
    registry: config.registry ? `localhost:${config.registry}` : undefined,
  };
}
