/** Installs Debian packages, through sudo if it must, and shows apt's output. On other systems, throws what to run. */
export function installPackages(packages: readonly string[]): void;
