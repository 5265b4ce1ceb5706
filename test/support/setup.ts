import v8 from "node:v8";
import fc from "fast-check";
import { afterAll } from "vitest";

// Seeded, so that a failure is the code's fault and not the day's. Set SEED and RUNS to search further.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 100) });

// Vitest kills its workers, so they would never write what they have covered.
afterAll(() => v8.takeCoverage());

// No test reaches a network, and reading certificates doubles the time that Node takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;
if (!process.env.COVER_CHILDREN && process.env.NODE_V8_COVERAGE) process.env.NODE_V8_COVERAGE = "";
