// Even a lone member of etcd must elect itself before it serves, and waits up to ten heartbeats to do so. So a quick
// heartbeat wakes it for nothing all day, and a slow one holds up the start. Here it gets a slow one, and is told to
// stand at once, with the message by which a leader hands over. A member that already leads ignores that message.
import { Agent, type RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { isOlder, type Version, versionOf } from '../system/versions.ts';
import { ask } from './supervisor/probe.ts';

/** The start of etcd's command line. After a crash nobody calls the election, so the member keeps its quick timings. */
export const RESTING_TIMINGS = [
  '/bin/sh',
  '-c',
  '[ -n "$CORACLE_RESTARTED" ] || set -- "$@" --heartbeat-interval=1000 --election-timeout=5000; exec "$@"',
  'etcd-timings',
];

/** With these flags the user has chosen the timings, or the call might not get through. */
const OWN_TIMINGS = /^[^=]*(heartbeat|election|peer|cluster|cipher|tls|config-file)/;

/** From 3.6 on, etcd trims its log while it replays it, and panics if it is called at that moment. */
export function mayBeCalled(version: Version | undefined, flags: readonly string[]): boolean {
  return version !== undefined && isOlder(version, '3.6') && !flags.some((flag) => OWN_TIMINGS.test(flag));
}

/** Of Raft's `MsgTimeoutNow`. */
const MESSAGE_TYPE = 14n;

function varint(value: bigint): number[] {
  return value < 128n ? [Number(value)] : [Number(value % 128n) + 128, ...varint(value / 128n)];
}

/** In protobuf, from the member to itself: its fields 1 to 3 are the type, the receiver and the sender. */
function standNow(member: bigint): Buffer {
  return Buffer.from([MESSAGE_TYPE, member, member].flatMap((value, index) => [(index + 1) * 8, ...varint(value)]));
}

/** Undefined if there are other members, whose elections are their own affair. */
async function prepareCall(peerUrl: string, options: RequestOptions) {
  const members = await ask(`${peerUrl}/members`, options);
  // JSON.parse would round them.
  const [member, ...others] = members.body.match(/(?<="id":)\d+/g) ?? [];
  if (!member) throw new Error('etcd has not yet read its own membership from its log');
  if (others.length > 0) return undefined;
  const version = `${versionOf('etcd')}.0`;
  const headers = {
    'x-etcd-cluster-id': members.headers['x-etcd-cluster-id'],
    'x-server-version': version,
    'x-min-cluster-version': version,
  };
  return () => ask(`${peerUrl}/raft`, { ...options, method: 'POST', headers }, standNow(BigInt(member)));
}

/** A member that is still reading its log ignores the call, and gives no sign of that. So it is repeated. */
const REPEATS_AFTER_MS = [20, 100, 200, 400, 800, 1600];
const MAX_ATTEMPTS = 100;

/**
 * Never rejects, and need not be waited for. If it achieves nothing, the member elects itself within ten seconds.
 * Abort it once the member serves: while its connection is open, etcd takes up to a second to stop.
 */
export async function callElection(peerUrl: string, tls: RequestOptions, signal?: AbortSignal): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  const pause = (milliseconds: number) => sleep(milliseconds, undefined, { ref: false, signal });
  let call: Awaited<ReturnType<typeof prepareCall>>;
  for (let attempt = 0; attempt < MAX_ATTEMPTS && !signal?.aborted; attempt++) {
    try {
      await pause(20 + attempt);
      call = await prepareCall(peerUrl, { ...tls, agent });
      await call?.();
      break;
    } catch {
      // It is not that far yet, or has failed to start, which the wait for the API server reports.
    }
  }
  for (const milliseconds of REPEATS_AFTER_MS)
    await pause(milliseconds)
      .then(call)
      .catch(() => {});
  agent.destroy();
}
