const STEPS = 10;

/**
 * Like `setTimeout`, but a pause of this process counts as one short step. Otherwise a busy server would give up on
 * etcd's answer while it lies unread in the socket. Returns the function that calls it off.
 */
export function setDeadline(milliseconds: number, expire: () => void): () => void {
  let steps = 0;
  const timer = setInterval(() => {
    if (++steps < STEPS) return;
    clearInterval(timer);
    expire();
  }, milliseconds / STEPS);
  return () => clearInterval(timer);
}
