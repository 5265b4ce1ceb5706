import { defineConfig } from "vitest/config";

// Only the tests that run the source in their own process can notice a mutant.
export default defineConfig({
  test: {
    include: [
      "test/{kernel,stages,workflows}/*.test.ts",
      "test/review/rules.test.ts",
      "test/runtime/{agents,fork,prompts}.test.ts",
    ],
    setupFiles: ["test/support/setup.ts"],
    testNamePattern: /^(?!.*(?:typed by inference|refuses file|a file |too long))/,
    env: { RUNS: "20" },
    isolate: false,
  },
});
