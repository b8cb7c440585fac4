import type { ScorePlugin } from './plugin.ts';

const fullness = (requested: number, room: number) => Math.min(1, requested / (room || 1));

/** Prefers a node whose CPU and memory would be equally full, so that neither is left stranded. */
export const balancedAllocation: ScorePlugin = {
  name: 'NodeResourcesBalancedAllocation',
  weight: 1,
  score({ podInfo: { requests } }, nodeInfos) {
    const [cpu = 0, memory = 0] = [requests.get('cpu'), requests.get('memory')];
    if (cpu + memory === 0) return undefined;
    return nodeInfos.map(({ room, usage: { requested } }) => {
      const cpuFullness = fullness((requested.get('cpu') ?? 0) + cpu, room.cpu);
      return 100 - 50 * Math.abs(cpuFullness - fullness((requested.get('memory') ?? 0) + memory, room.memory));
    });
  },
};
