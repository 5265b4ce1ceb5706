import v8 from "node:v8";
import { afterAll } from "vitest";

// Vitest kills its workers, so they would never write what they have covered.
afterAll(() => v8.takeCoverage());

// No test reaches a network, and reading certificates doubles the time that Node takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;

// Measuring the coverage of every command that the tests start would double their time, so it has to be asked for.
if (!process.env.COVER_CHILDREN && process.env.NODE_V8_COVERAGE) process.env.NODE_V8_COVERAGE = "";
