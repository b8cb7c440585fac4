import { architecture, type Host } from '../model/host.ts';

const nothing = async () => undefined;

/** A machine on which every volume mounts and every probe passes, and nothing is written. */
export const simulatedHost: Host = {
  machine: {
    simulated: true,
    cpus: 32,
    memoryBytes: 128 * 2 ** 30,
    diskBytes: 2 ** 40,
    architecture,
    kernelVersion: 'simulated',
    osImage: 'Simulated',
    machineId: '',
    bootId: '',
    cgroupVersion: 2,
    limitsSwap: false,
    appArmor: true,
  },
  seccompDirectory: '/',
  resolver: () => ({ servers: [], searches: [], options: [] }),
  hostsFile: () => '',
  mountVolume: async () => '',
  pinMount: async () => ({ path: '' }),
  showsProcesses: () => false,
  writeHostsFile: () => '',
  prepareRun: () => '',
  linkLog: () => {},
  terminationMessage: async () => '',
  rotateLog: nothing,
  removeRun: nothing,
  logDirectory: () => '',
  cgroupParent: () => '',
  countOomKills: () => 0,
  limitPod: nothing,
  check: nothing,
  listPodUids: () => [],
  releasePod: nothing,
  removePod: nothing,
};
