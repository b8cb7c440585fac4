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
