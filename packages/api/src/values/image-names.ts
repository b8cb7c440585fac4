// An image's name is [REGISTRY/]PATH[:TAG][@DIGEST], and what is left out has a default.
const SYNTAX = /^(?:[\w.-]+(?::\d+)?\/)?[a-z0-9][a-z0-9._/-]*(?::\w[\w.-]{0,127})?(?:@[a-z0-9]+:[0-9a-f]{32,})?$/;
const MAX_LENGTH = 1024;

export const isImageName = (name: string): boolean => name.length <= MAX_LENGTH && SYNTAX.test(name);

/** An image with neither tag nor digest means `latest`. */
export function imageTag(name: string): string | undefined {
  const [last = '', digest] = name.slice(name.lastIndexOf('/') + 1).split('@');
  return last.split(':')[1] ?? (digest || !last ? undefined : 'latest');
}

/** `nginx` as `docker.io/library/nginx:latest`: the only form under which containerd's CRI finds an image. */
export function fullImageName(name: string): string {
  const [first = '', ...rest] = name.split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasRegistry && first !== 'index.docker.io' ? first : 'docker.io';
  const path = hasRegistry ? rest.join('/') : name;
  const library = registry === 'docker.io' && !path.includes('/') ? 'library/' : '';
  return `${registry}/${library}${path}${/[:@]/.test(path) ? '' : ':latest'}`;
}
