// Many writes in one request, which Coracle's own components send and only its API server takes.
//
// The request has a line for each write, and the answer has one for each result, in the order in which they finish.
// A line is a head in JSON, a tab, and the body in JSON if there is one. Compact JSON holds neither tab nor newline.

/** It takes a POST. */
export const BATCH_PATH = '/coracle/batch';
export const BATCH_MEDIA_TYPE = 'application/vnd.coracle.batch';
export const MAX_BATCH_WRITES = 64;
export const MAX_BATCH_BYTES = 64 * 1024;
/** The status of a write that nothing was done about, and that must come as a request of its own. */
export const SEND_ALONE = 421;

/** Who sends a write is said once, by the credentials and the user agent of the batch. */
export interface BatchedWriteHead {
  method: string;
  /** With the query. */
  path: string;
  accept?: string | undefined;
  contentType?: string | undefined;
  cause?: string | undefined;
}

export interface BatchedResultHead {
  /** The write's line in the request, from 0. */
  index: number;
  status: number;
  /** These two are the headers of the same names. */
  warning?: string | undefined;
  retryAfter?: string | undefined;
}
