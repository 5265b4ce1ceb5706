import { defineConfig } from "vitest/config";

// c8 can map only the code that Node loads itself, so under it the tests import the build instead of the source.
const isCovering = process.env.NODE_V8_COVERAGE !== undefined;

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts", "test/support/worker-setup.ts"],
    // Starting a program takes longer the larger its parent is, so each file has a fresh process.
    pool: "forks",
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    alias: isCovering ? [{ find: /^(.*)\/src\/(.*)\.ts$/, replacement: "$1/dist/$2.js" }] : [],
    server: { deps: { external: [/\/dist\//] } },
  },
});
