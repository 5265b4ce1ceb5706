import { holdsSecret } from "../review/source/secrets.ts";
import { environmentOutsideGit } from "./git/git.ts";

const CREDENTIAL_NAME =
  /(?:^|_)(?:(?:API|ACCESS)?KEYS?|PAT|PASS|AUTH|DSN)(?:_|$)|TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|CREDENTIAL/i;
const PASSWORD_IN_URL = /:\/\/[^/@\s]*:[^/@\s]+@/;

/** Set by an npm script or a test runner that started Planbound. They describe that program, not the checkout. */
const LAUNCHER_NAME =
  /^(?:npm_(?:package|lifecycle)_|npm_config_local_prefix$|INIT_CWD$|NODE_TEST_CONTEXT$|OLDPWD$|GIT_CONFIG_COUNT$)/;

/** The environment for commands that run a model's code. */
export const environmentWithoutCredentials = (): NodeJS.ProcessEnv =>
  Object.fromEntries(
    Object.entries(environmentOutsideGit()).filter(
      ([name, value = ""]) =>
        !CREDENTIAL_NAME.test(name) && !LAUNCHER_NAME.test(name) && !PASSWORD_IN_URL.test(value) && !holdsSecret(value),
    ),
  );
