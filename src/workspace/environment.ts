import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { holdsSecret } from "../review/source/secrets.ts";
import { environmentOutsideGit } from "./git/git.ts";

const CREDENTIAL_NAMES = [
  /(?:^|_)(?:(?:API|ACCESS|PRIVATE)?KEYS?|PAT|PASS|AUTH|DSN|JWT|COOKIES?|WEBHOOK)(?:_|$)/i,
  /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|AUTHORIZATION|ASKPASS|_PWD$/i,
  // CI systems pass git its authorization header in these.
  /^GIT_CONFIG_(?:COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)$/,
];
const PASSWORD_IN_URL = /:\/\/[^/@\s]*:[^/@\s]+@/;

/** Set by an npm script or a test runner that started Planbound. They describe that program, not the checkout. */
const LAUNCHER_NAME = /^(?:npm_(?:package|lifecycle)_|npm_config_local_prefix$|INIT_CWD$|NODE_TEST_CONTEXT$|OLDPWD$)/;

const isCredential = (name: string, value: string) =>
  CREDENTIAL_NAMES.some((pattern) => pattern.test(name)) || PASSWORD_IN_URL.test(value) || holdsSecret(value);

const searchPath = (...folders: (string | undefined)[]) => folders.filter(Boolean).join(delimiter);

/**
 * The environment for a command that runs a model's code in a checkout. It holds no credentials, and puts the
 * checkout's own tools and sources ahead of any that point back at the user's files.
 */
export function environmentFor(checkout: string): NodeJS.ProcessEnv {
  const env = Object.fromEntries(
    Object.entries(environmentOutsideGit()).filter(
      ([name, value = ""]) => !isCredential(name, value) && !LAUNCHER_NAME.test(name),
    ),
  );
  const isPython = ["pyproject.toml", "setup.py"].some((name) => existsSync(join(checkout, name)));
  return {
    ...env,
    // Test runners stay out of watch mode when this is set.
    CI: env.CI || "true",
    PATH: searchPath(join(checkout, "node_modules", ".bin"), env.PATH),
    ...(isPython && { PYTHONPATH: searchPath(join(checkout, "src"), checkout, env.PYTHONPATH) }),
  };
}
