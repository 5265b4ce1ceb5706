import { transform } from "esbuild";

// Aims the tests at the build of the mutated source.
export const resolve = (specifier, context, next) =>
  next(
    specifier === "vitest"
      ? new URL("vitest-on-mocha.js", import.meta.url).href
      : specifier.replace(/\/src\/(.*)\.ts$/, "/dist/$1.js"),
    context,
  );

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const { source } = await next(url, { ...context, format: "module" });
  return { format: "module", source: (await transform(String(source), { loader: "ts" })).code };
}
