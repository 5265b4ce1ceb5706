import * as fc from "fast-check";

// Seeded, so that a failure is the code's fault and not the day's. Set SEED and RUNS to search further.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 100) });
