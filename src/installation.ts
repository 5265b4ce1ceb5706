// Where Planbound's own files are. This one lies at the root of each build: the compiler's, and the bundle that ships.

/** An entry point of the build that is running, by its path from `src`. */
export const ownProgram = (path: string) => new URL(path, import.meta.url);

/** A file of the package, by its path from the package's root. */
export const shippedFile = (path: string) => new URL(path, import.meta.resolve("planbound/package.json"));
