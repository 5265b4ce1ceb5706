// Makes what ships. Node takes longer to find and read two hundred modules than most commands take to do their work.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const PROGRAMS = ["cli/main", "process/reaper", "runtime/detached/worker", "temporal/annex-main", "workspace/git/undo"];
/** Every start needs these, and only a part of each. All other packages are loaded from where they are installed. */
const INLINED = [
  "commander",
  "diff",
  "fastest-levenshtein",
  "immer",
  "picomatch",
  "smol-toml",
  "ts-pattern",
  "valibot",
  "@valibot/to-json-schema",
];

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** The licences of the packages that went into a bundle go beside it. */
async function bundle(outdir, options) {
  // Chunks are named by their content, so old ones would pile up.
  rmSync(outdir, { recursive: true, force: true });
  const { metafile } = await build({
    bundle: true,
    format: "esm",
    metafile: true,
    logLevel: "warning",
    outdir,
    ...options,
  });
  const folders = new Set(
    Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
  });
  writeFileSync(`${outdir}/LICENSES.txt`, notices.join("\n\n"));
}

await bundle("dist/bundle", {
  entryPoints: ["index", "testing/index", ...PROGRAMS].map((path) => `src/${path}.ts`),
  platform: "node",
  splitting: true,
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !INLINED.includes(name)),
  // Some of the inlined packages are CommonJS, and ask for modules of Node's.
  banner: { js: "const require = process.getBuiltinModule;" },
});
// Temporal runs this in a sandbox, so it shares no chunk with code that needs Node.
await bundle("dist/workflow", {
  entryPoints: ["src/temporal/workflow.ts"],
  external: ["@temporalio/workflow"],
});
await bundle("dist/viewer", {
  entryPoints: ["main.tsx", "viewer.css", "base.css", "index.html"].map((name) => `src/web/client/${name}`),
  loader: { ".html": "copy" },
  minify: true,
});
