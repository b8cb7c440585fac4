import { isImageName, messageOf } from '@coracle/api';
import type { ContainerEvents } from '../model/container-events.ts';
import type { PodContext } from '../model/context.ts';
import { ContainerError, type ContainerSpec } from '../model/pod.ts';
import type { Image } from '../model/runtime.ts';
import { credentialsFor, parsePullSecret, type RegistryLogin } from './credentials.ts';

/** The container's image, pulled if its policy says so. */
export async function ensureImage(context: PodContext, spec: ContainerSpec, events: ContainerEvents): Promise<Image> {
  const { image: name, imagePullPolicy } = spec;
  if (!isImageName(name)) {
    const message = `Failed to apply default image tag "${name}": couldn't parse image name "${name}": invalid reference format`;
    events.warning('InspectFailed', message);
    throw new ContainerError('InvalidImageName', message);
  }
  const failure = context.node.pullFailure?.(context.pod, spec.name, name);
  const present = imagePullPolicy === 'Always' || failure ? undefined : await context.node.runtime.findImage(name);
  if (present) {
    events.normal('Pulled', `Container image "${name}" already present on machine`);
    return present;
  }
  if (imagePullPolicy === 'Never') {
    const message = `Container image "${name}" is not present with pull policy of Never`;
    events.warning('ErrImageNeverPull', message);
    throw new ContainerError('ErrImageNeverPull', message);
  }
  return pullImage(context, name, events, failure);
}

async function pullImage(context: PodContext, name: string, events: ContainerEvents, failure?: string): Promise<Image> {
  const { images, runtime, monitor } = context.node;
  const credentials = credentialsFor(name, await readLogins(context));
  const began = Date.now();
  events.normal('Pulling', `Pulling image "${name}"`);
  try {
    if (failure) throw new Error(failure);
    await images.pull(name, credentials, context.running);
    const image = await runtime.findImage(name);
    if (!image) throw new Error('the image was removed right after it was pulled');
    const took = `${(Date.now() - began) / 1000}s`;
    events.normal(
      'Pulled',
      `Successfully pulled image "${name}" in ${took} (${took} including waiting). Image size: ${image.sizeBytes} bytes.`,
    );
    // containerd announces an image a moment before CRI lists it.
    monitor.imagesChanged();
    return image;
  } catch (error) {
    context.running.throwIfAborted();
    events.warning('Failed', `Failed to pull image "${name}": ${messageOf(error)}`);
    throw new ContainerError('ErrImagePull', messageOf(error));
  }
}

/** A pull secret that cannot be used is reported and passed over: the image may be public. */
async function readLogins({ pod, sources, node }: PodContext): Promise<RegistryLogin[]> {
  const logins: RegistryLogin[] = [];
  for (const { name } of pod.spec.imagePullSecrets ?? []) {
    try {
      const secret = name ? await sources.read('Secret', { name }) : undefined;
      if (secret) logins.push(...parsePullSecret(secret));
    } catch (error) {
      const message = `Unable to retrieve some image pull secrets (${name}); attempting to pull the image may not succeed`;
      node.events.warning(pod, 'FailedToRetrieveImagePullSecret', `${message}: ${messageOf(error)}`);
    }
  }
  return logins;
}
