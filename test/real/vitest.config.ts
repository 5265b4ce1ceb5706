import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/real/*.real.ts"],
    setupFiles: ["test/real/setup.ts"],
    maxWorkers: 2,
    testTimeout: 120_000,
  },
});
