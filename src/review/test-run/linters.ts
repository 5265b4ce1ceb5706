/** Tells the commands that only lint or audit a project from those that may have a part in testing it. */

import { anyOf, pattern } from "../source/patterns.ts";
import { joinContinued } from "./commands.ts";

const CHECKERS = Object.entries({
  // Type checkers are not among them, since some tests are made of types.
  lint: anyOf(
    "eslint|tslint|oxlint|jshint|xo|(?:semi|ts-)?standard|prettier|biome (?:check|ci|lint|format)|dprint check",
    "stylelint|markdownlint(?:-cli2?)?|eclint check|editorconfig-checker|cspell|codespell",
    "knip|depcheck|publint|attw|lockfile-lint|installed-check|ls-engines|@pkgjs/support validate",
    "ruff|black|flake8|pylint|isort|pydocstyle|golangci-lint|staticcheck|gofmt|go vet|cargo (?:clippy|fmt)",
    "shellcheck|yamllint|actionlint|hadolint",
  ),
  audit: anyOf(
    /aud|audit-ci|pip-audit|govulncheck|cargo (?:audit|deny check)/,
    /(?:p?npm|yarn)(?:@["']?(?:[\d .<>=^~]+|latest)["']?)? audit/,
  ),
  samples: /evalmd/,
});

/** Nothing in it is run or redirected by the shell. */
const PLAIN_ARGUMENT = /(?:[\w./*,=:@!-]|\\[./]|\$(?= )|"[^"$`\\]*"|'[^']*')+/;
const FILTER = pattern()`grep(?: -[vEFi]+)* (?!-)${PLAIN_ARGUMENT}|xargs find(?: 2> ?/dev/null)?`;
/** The one substitution that is known to do nothing but name files. */
const TRACKED_FILES = pattern()`\$\(git ls-files(?: ${PLAIN_ARGUMENT})*(?: \| ${FILTER})*\)`;
const ARGUMENT = anyOf(PLAIN_ARGUMENT, TRACKED_FILES);
/** It only lays out what a linter says, and fails if that holds an error. */
const PRETTY_PRINTED = / \| snazzy/;
const CHECKS = CHECKERS.map(
  ([kind, program]) =>
    [kind, pattern()`^(?:npx (?:-y |--yes )?)?${program}(?:[ \t]+${ARGUMENT})*${PRETTY_PRINTED}?$`] as const,
);
/** Such an option could overwrite a test. */
const WRITES = /\s(?:-[a-z]*[ow]|--\S*(?:out|write|fix|file|location)|fix\b)/;

const SCRIPT_CALL = /^(?:p?npm|yarn|bun) (?:run(?:-script)? (?:-s |--silent )?|(?=lint))([\w:.-]+)$/;

/** A quotation that closes, and no operator that lets a script go on after a failure. */
const WHOLE_STEP = /^(?:[^"'\\;&|#\n]|\\[./]|\|(?!\|)|"[^"]*"|'[^']*')*$/;
const MAX_SCRIPT_LENGTH = 1000;

/** A script that is not a plain chain of commands has no step that can be judged alone. */
function stepsOf(script: string): string[] | null {
  const steps = script.split("&&").map((step) => step.trim());
  return script.length <= MAX_SCRIPT_LENGTH && steps.every((step) => WHOLE_STEP.test(step)) ? steps : null;
}

const checkOf = (step: string): string | undefined =>
  WRITES.test(step.replace(/["']/g, "")) ? undefined : CHECKS.find(([, check]) => check.test(step))?.[0];

/** The kinds of check that some scripts hold. That still counts, since a linter runs the code that configures it. */
export function checksIn(scripts: readonly string[]): string {
  const checks = scripts.flatMap((script) => stepsOf(script) ?? []).flatMap((step) => checkOf(step) ?? []);
  return [...new Set(checks)].sort().join();
}

/** A script without the steps that lint or audit, or that call a script which does nothing else. */
export const withoutLint = (script: string, onlyLints: (name: string) => boolean): string =>
  stepsOf(script)
    ?.filter((step) => !checkOf(step) && !SCRIPT_CALL.exec(step)?.slice(1).some(onlyLints))
    .join(" && ") ?? script;

/** Make's recipes without their linting, and the kinds of check that they held. */
export function splitRecipes(recipes: string, makefile: string): { rest: string; checks: string } {
  const lines = joinContinued(recipes)
    .split("\n")
    .map((line) => line.replace(/^\s*@?/, ""));
  const rest = lines.map((line) => withoutLint(line, () => false)).join("\n");
  // In one shell the last line gives the status, so a linter there would hide a failed test.
  const isKeptWhole = rest.trim() === "" || makefile.includes(".ONESHELL");
  return isKeptWhole ? { rest: recipes, checks: "" } : { rest, checks: checksIn(lines) };
}
