/** `npm test -- --long`: also what is too costly for every run. */
export const isLong = !!process.env.CORACLE_TEST_LONG;
