import type { NodeContext } from '../model/context.ts';
import type { PressureConditions } from '../node/pressure.ts';
import type { NodeShutdown } from '../node/shutdown.ts';
import type { Checkpoints } from '../system/checkpoints.ts';
import type { StartRush } from '../system/start-rush.ts';
import type { NodeSources } from '../volumes/sources.ts';

/** The node as those see it who decide whether its pods run. */
export interface AgentContext extends NodeContext {
  shutdown: NodeShutdown;
  pressures: PressureConditions;
  sources: NodeSources;
  /** A simulated node has none, because its pods end with its agent. */
  checkpoints?: Checkpoints | undefined;
  /** A simulated node has none, because its pods start at once. */
  rush?: StartRush | undefined;
}
