export const sandboxImage = 'localhost/coracle/pause:1';
export const helloImage = 'localhost/coracle/hello:1';

/** As images name it, which is as Go does. */
export const machineArchitecture: string = process.arch.replace('x64', 'amd64').replace('ppc64', 'ppc64le');

/** `nginx` as `docker.io/library/nginx:latest`: the only form under which containerd's CRI finds an image. */
export function fullImageName(name: string): string {
  const [first = '', ...rest] = name.split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasRegistry ? first : 'docker.io';
  const path = hasRegistry ? rest.join('/') : name;
  const library = registry === 'docker.io' && !path.includes('/') ? 'library/' : '';
  return `${registry}/${library}${path}${/[:@]/.test(path) ? '' : ':latest'}`;
}
