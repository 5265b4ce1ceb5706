import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { outsideGit } from "../process/environment.ts";

/** Set by an npm script or a test runner that started Planbound. They describe that program, not the checkout. */
const LAUNCHER_NAME = /^(?:npm_(?:package|lifecycle)_|npm_config_local_prefix$|INIT_CWD$|NODE_TEST_CONTEXT$|OLDPWD$)/;

const searchPath = (...folders: (string | undefined)[]) => folders.filter(Boolean).join(delimiter);

/**
 * The environment for a command that runs a model's code in a checkout. It puts the
 * checkout's own tools and sources ahead of any that point back at the user's files.
 */
export function environmentFor(checkout: string, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = Object.fromEntries(Object.entries(outsideGit(given)).filter(([name]) => !LAUNCHER_NAME.test(name)));
  const isPython = ["pyproject.toml", "setup.py"].some((name) => existsSync(join(checkout, name)));
  return {
    ...env,
    // Test runners stay out of watch mode when this is set.
    CI: env.CI || "true",
    PATH: searchPath(join(checkout, "node_modules", ".bin"), env.PATH),
    ...(isPython && { PYTHONPATH: searchPath(join(checkout, "src"), checkout, env.PYTHONPATH) }),
  };
}
