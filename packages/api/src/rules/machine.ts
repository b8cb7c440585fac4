/** The name by which pods reach the machine that the cluster was started on. */
export const MACHINE_HOST_NAME = 'host.coracle.internal';
