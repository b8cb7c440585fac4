export const SANDBOX_IMAGE = 'localhost/coracle/pause:1';
export const HELLO_IMAGE = 'localhost/coracle/hello:1';

/** As images name it, which is as Go does. */
export const machineArchitecture: string = process.arch.replace('x64', 'amd64').replace('ppc64', 'ppc64le');
