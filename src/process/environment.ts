import { delimiter, isAbsolute } from "node:path";

const AIMS_GIT = [
  /^GIT_(?:DIR|COMMON_DIR|(?:IMPLICIT_)?WORK_TREE|PREFIX|NAMESPACE|CONFIG|ATTR_SOURCE|DIFF_OPTS|\w+_PATHSPECS)$/,
  /^GIT_(?:(?:INDEX|SHALLOW|GRAFT)_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH)$/,
];

/** Inside a git hook, inherited variables would aim every git command at the user's own index. */
export const outsideGit = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !AIMS_GIT.some((pattern) => pattern.test(name))));

/** A relative entry is left out, since it would find programs among a repository's files. */
export const searchPath = (env: NodeJS.ProcessEnv) => (env.PATH ?? "").split(delimiter).filter(isAbsolute);

/** The environment for a program that works in `dir` and must not be led out of it, nor be replaced from within it. */
export const environmentIn = (dir: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...outsideGit(env),
  // An empty PATH means the working folder.
  PATH: searchPath(env).join(delimiter) || undefined,
  PWD: dir,
  OLDPWD: undefined,
});
