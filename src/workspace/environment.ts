import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { outsideGit } from "../process/environment.ts";
import { PYTHON_MANAGERS } from "./toolchains/python.ts";

/** Set by an npm script or a test runner that started Planbound. They describe that program, not the checkout. */
const LAUNCHER_NAME = /^(?:npm_(?:package|lifecycle)_|npm_config_local_prefix$|INIT_CWD$|NODE_TEST_CONTEXT$|OLDPWD$)/;

/** Poetry or uv would install the checkout into the environment that one of these names, which is the user's. */
const ACTIVE_PYTHON = /^(?:VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT_ENVIRONMENT)$/;

const searchPath = (...folders: (string | undefined)[]) => folders.filter(Boolean).join(delimiter);

/**
 * The environment for a command that runs a model's code in a checkout. It puts the
 * checkout's own tools and sources ahead of any that point back at the user's files.
 */
export function environmentFor(
  checkout: string,
  given: NodeJS.ProcessEnv,
  pythonSources: readonly string[] = [],
): NodeJS.ProcessEnv {
  const has = (name: string) => existsSync(join(checkout, name));
  const hasOwnPython = Object.keys(PYTHON_MANAGERS).some(has);
  const isKept = (name: string) => !LAUNCHER_NAME.test(name) && !(hasOwnPython && ACTIVE_PYTHON.test(name));
  const env = Object.fromEntries(Object.entries(outsideGit(given)).filter(([name]) => isKept(name)));
  const usual = ["pyproject.toml", "setup.py"].some(has) ? ["src", ""] : [];
  const sources = [...new Set([...usual, ...pythonSources.filter(has)])].map((folder) => join(checkout, folder));
  return {
    ...env,
    // Test runners stay out of watch mode when this is set.
    CI: env.CI || "true",
    PATH: searchPath(join(checkout, "node_modules", ".bin"), env.PATH),
    ...(sources.length > 0 && { PYTHONPATH: searchPath(...sources, env.PYTHONPATH) }),
  };
}
