import { INGRESS_IMAGE } from '@coracle/api';
import { ingressPrograms, requirePrograms } from '../../system/programs.ts';
import { buildArchive, busyboxFiles, programFiles } from './build.ts';
import { HELLO_IMAGE, SANDBOX_IMAGE } from './names.ts';

// As a container's first process httpd would ignore SIGTERM, so a shell stays in front of it.
const SERVE_HELLO = `echo "Hello from Coracle! This is pod $(hostname)." >/tmp/index.html
trap exit TERM
httpd -f -p 8080 -h /tmp &
wait`;

/** An OCI archive of the sandbox image and the hello example's, made from this machine's programs. */
export async function buildBuiltInImages(): Promise<Buffer> {
  const [pause, busybox] = await Promise.all([programFiles('catatonit', 'pause'), busyboxFiles()]);
  return buildArchive([
    { name: SANDBOX_IMAGE, files: pause, settings: { Entrypoint: ['/pause', '-P'], User: '65535:65535' } },
    {
      name: HELLO_IMAGE,
      files: busybox,
      settings: { Cmd: ['sh', '-c', SERVE_HELLO], Env: ['PATH=/bin'], User: '65534:65534' },
    },
  ]);
}

/** An OCI archive of the Ingress proxy's image. A node builds it when a pod first needs it. */
export async function buildIngressImage(): Promise<Buffer> {
  requirePrograms({ ...ingressPrograms, busybox: 'busybox-static' });
  const files = await Promise.all([programFiles('haproxy', 'bin/haproxy'), busyboxFiles()]);
  return buildArchive([{ name: INGRESS_IMAGE, files: files.flat(), settings: { Env: ['PATH=/bin'] } }]);
}
