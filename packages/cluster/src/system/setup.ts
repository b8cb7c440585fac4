import { ClusterError } from './cluster-error.ts';
import { installPackages } from './install-packages.js';
import { missingPrograms, type Requirements, requirePrograms } from './programs.ts';
import requirements from './requirements.json' with { type: 'json' };
import { requireVersions } from './versions.ts';

/** Installs every program that a local cluster can use and the machine lacks. Returns the packages that it took. */
export function setUpMachine(): string[] {
  if (process.platform !== 'linux') throw new ClusterError('A local cluster needs Linux.');
  const { cni: _, ...groups } = requirements;
  const programs: Requirements = Object.assign({}, ...Object.values(groups));
  const packages = [...new Set(Object.values(missingPrograms(programs, { cni: true })))];
  if (packages.length > 0) installPackages(packages);
  requirePrograms(programs, { cni: true });
  requireVersions(Object.keys(programs));
  return packages;
}
