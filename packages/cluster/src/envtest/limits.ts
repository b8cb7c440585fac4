/** Each takes a certificate and a watch, and envtest waits only 20 s for a start. */
export const MAX_SIMULATED_NODES = 100;
