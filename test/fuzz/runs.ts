/** `FUZZ_RUNS=20000 SEED=7 npm run test:quick -- fuzz` is a long run. */
export const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };
