import { defineConfig } from "vitest/config";

// c8 can map only the code that Node loads itself, so under it the tests import the build instead of the source.
const isCovering = process.env.NODE_V8_COVERAGE !== undefined;

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    pool: "threads",
    maxWorkers: 2,
    isolate: false,
    testTimeout: 60_000,
    alias: isCovering ? [{ find: /^(.*)\/src\/(.*)\.ts$/, replacement: "$1/dist/$2.js" }] : [],
    server: { deps: { external: [/\/dist\//] } },
  },
});
