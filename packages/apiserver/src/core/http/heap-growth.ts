import { setFlagsFromString } from 'node:v8';

let isBounded = false;

/**
 * V8 lets a heap grow to four times what is alive before it collects again, so a run of large requests would leave
 * hundreds of megabytes of garbage. This waits for the first of them, since after any flag is changed, V8 refuses the
 * compiled code that a quick start relies on.
 */
export function boundHeapGrowth(): void {
  if (!isBounded) setFlagsFromString('--heap-growing-percent=50');
  isBounded = true;
}
