import { defineConfig } from "vitest/config";

const POOL = "test/real/temporal-pool.real.ts";
// Cleaning up removes thousands of files, which can take as long as a test on a busy disk.
const shared = { setupFiles: ["test/real/setup.ts"], maxWorkers: 2, testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: "programs", include: ["test/real/*.real.ts"], exclude: [POOL] } },
      // It takes every core, so it runs alone.
      { test: { ...shared, name: "pool", include: [POOL], testTimeout: 600_000, sequence: { groupOrder: 1 } } },
    ],
  },
});
