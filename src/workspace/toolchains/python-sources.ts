import { delimiter, isAbsolute, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { isWithin } from "../../process/paths.ts";
import { projectAt } from "./project.ts";

/** Where in a project its packages usually are. */
const LAYOUTS = ["src", "lib", "python", ""];

/** The folders that a Python environment imports from, and those that it holds an installed copy of. */
function originsIn(environment: string): string[] {
  const { namesIn, textOf } = projectAt(environment);
  const sites = namesIn("lib").flatMap((name) => (/^(?:python|pypy)/.test(name) ? `lib/${name}/site-packages` : []));
  return sites.flatMap((site) =>
    namesIn(site).flatMap((name) => {
      if (name.endsWith(".pth")) return textOf(`${site}/${name}`).split(/\r?\n/);
      const [url] =
        (name.endsWith(".dist-info") && /file:\/\/\/[^"]*/.exec(textOf(`${site}/${name}/direct_url.json`))) || [];
      return url ? LAYOUTS.map((layout) => join(fileURLToPath(url), layout)) : [];
    }),
  );
}

/**
 * The folders of a project, from its root, that the user's Python finds by itself. Unless a checkout's own come first,
 * its tests would import the user's files, or an old copy of them, and pass whatever the change had done.
 */
export function pythonSourcesOf(root: string, env: NodeJS.ProcessEnv): string[] {
  const environments = [join(root, ".venv"), join(root, "venv"), env.VIRTUAL_ENV || [], env.CONDA_PREFIX || []].flat();
  const origins = [...(env.PYTHONPATH?.split(delimiter) ?? []), ...environments.flatMap(originsIn)];
  const own = origins.filter((path) => isAbsolute(path) && isWithin(path, root));
  return [...new Set(own.map((path) => relative(root, path)))];
}
