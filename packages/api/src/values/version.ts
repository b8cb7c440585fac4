/** The build metadata names Coracle. A pre-release suffix would fail charts that ask for `>=1.34.0`. */
export const KUBERNETES_VERSION = 'v1.34.3+coracle';
