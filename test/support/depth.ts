/** `npm test -- --long`: the searches that usually take a sample try more, or everything. */
export const isLong = !!process.env.CORACLE_TEST_LONG;
