import type { User } from '../pipeline/request.ts';

/** Who a credential proves its holder to be, or why it proves nothing. The reason is never sent to the client. */
export type Verdict = { readonly user: User } | { readonly user?: undefined; readonly refusal: string };
