import { registerHooks } from "node:module";

process.env.RUNS ??= "25";

// Aims the tests at the build of the mutated source.
registerHooks({
  resolve: (specifier, context, next) =>
    next(
      specifier === "vitest"
        ? new URL("vitest-on-mocha.js", import.meta.url).href
        : specifier.replace(/\/src\/(.*)\.ts$/, "/dist/$1.js"),
      context,
    ),
});
