import picomatch from "picomatch/posix.js";
import { foldName, nameOf } from "./paths.ts";

/** The user's limits, as globs from the repository's root. They outrank any plan. */
export interface Fence {
  /** When given, nothing else may change. */
  readonly allow?: readonly string[] | undefined;
  readonly protect?: readonly string[] | undefined;
  /** Lifts the built-in protection. It never lifts `protect`. */
  readonly unprotect?: readonly string[] | undefined;
}

/** Matches a folded path that holds one of these names at any depth, as a file or as a folder. */
const named = (...names: readonly string[]) =>
  new RegExp(`(?:^|/)(?:${names.map((name) => name.replaceAll(".", "\\.")).join("|")})(?:$|/)`);

const ENVIRONMENT_FILE = /(?:^|\/)\.env(?:rc)?(?:\.[^/]*)?(?<!\.(?:example|sample|template|dist|d\.ts))$/;

export const isEnvironmentFile = (path: string) => ENVIRONMENT_FILE.test(foldName(path));

const BUILT_IN: readonly (readonly [what: string, pattern: RegExp])[] = [
  ["Planbound's own configuration", named("planbound.ya?ml", ".planbound", ".zenflow/workflows")],
  ["an environment file", ENVIRONMENT_FILE],
  [
    "CI configuration",
    named(
      ".(?:github|gitea|forgejo)/(?:workflows|actions)",
      ".(?:gitlab-ci|travis|drone|woodpecker|cirrus).ya?ml",
      ".?(?:azure-pipelines|bitbucket-pipelines|appveyor).ya?ml",
      ".(?:ci|circleci|buildkite|woodpecker)",
      "jenkinsfile$",
    ),
  ],
  ["a git hook", named(".husky", ".git-?hooks", ".?lefthook.ya?ml", ".pre-commit-config.ya?ml")],
  [
    "an agent's settings",
    named(".(?:claude|codex|gemini|opencode|cursor)", ".mcp.json", "opencode.jsonc?", ".zenflow/settings.json"),
  ],
];

export const asGlob = (literal: string) => literal.replace(/[!-,?@[\]^{|}]/g, "\\$&");

/** A glob that names a folder covers all that is beneath it, as people expect of `src` or `src/`.
 * Where a match closes a path, it is wide: any letter case will do, and so will a folder that a wildcard matches. */
export function matcherOf(globs: readonly string[] = [], isWide = false): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const patterns = globs.flatMap((glob) => {
    const bare = glob.normalize("NFC").replace(/^(?:\.?\/)+|\/+$/g, "");
    // Parentheses name route folders far more often than they group patterns.
    const literal = bare.replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, "\\($1\\)");
    if (bare === "" || bare === ".") return "**";
    return isWide || glob.endsWith("/") || !/[*?]/.test(nameOf(bare)) ? [literal, `${literal}/**`] : literal;
  });
  const matches = picomatch(patterns, { dot: true, nocase: isWide });
  // A wildcard does not match a line break, which would let such a name slip past `protect`.
  return (path) => matches(path.normalize("NFC").replace(/[\n\r\u2028\u2029]/g, "_"));
}

/** Returns a function that says why a path may not change, or null if it may. */
export function compileFence({ allow, protect, unprotect }: Fence): (path: string) => string | null {
  const isAllowed = allow ? matcherOf(allow) : () => true;
  const isProtected = matcherOf(protect, true);
  const isUnprotected = matcherOf(unprotect);
  return (path) => {
    if (isProtected(path)) return 'is covered by "protect"';
    if (!isAllowed(path)) return 'is outside "allow"';
    const folded = foldName(path);
    const builtIn = BUILT_IN.find(([, pattern]) => pattern.test(folded));
    return builtIn && !isUnprotected(path) ? `is ${builtIn[0]}, and "unprotect" does not name it` : null;
  };
}
