// Aims the tests at the build of the mutated source. They have no types, so Node can run them as they are.
export const resolve = (specifier, context, next) =>
  next(
    specifier === "vitest"
      ? new URL("vitest-on-mocha.js", import.meta.url).href
      : specifier.replace(/\/src\/(.*)\.ts$/, "/dist/$1.js"),
    context,
  );

export const load = (url, context, next) => next(url, url.endsWith(".ts") ? { ...context, format: "module" } : context);
