import { nameOf } from "../../review/paths.ts";
import { NODE_LOCKFILES, nodeCommands, nodeTestCommand } from "./node.ts";
import { has, type Project, type Suggested } from "./project.ts";
import { PYTEST_SETTINGS, PYTHON_MANAGERS, pythonCommands, pythonTestCommand } from "./python.ts";

// The commands that a project's own files suggest.

/** Whether a file's content can decide the test command. */
export const isTelling = (path: string) =>
  nameOf(path) === "package.json" || ["pnpm-workspace.yaml", "Makefile", ...PYTEST_SETTINGS].includes(path);

/** The files whose presence decides the setup. */
export const LOCKFILES = [...NODE_LOCKFILES, ...Object.keys(PYTHON_MANAGERS), "Cargo.lock", "Gemfile.lock"];

function compiledTestCommand(project: Project): string | null {
  if (has(project, "Cargo.toml")) return "cargo test";
  if (has(project, "go.mod")) return "go test ./...";
  if (has(project, "pom.xml")) return has(project, "mvnw") ? "./mvnw -B test" : "mvn -B test";
  return has(project, "gradlew") ? "./gradlew test" : null;
}

/** The command that a project's files say its tests are run with, with the packages that the user has. Or null. */
export const detectTestCommand = (project: Project): string | null =>
  nodeTestCommand(project) ??
  compiledTestCommand(project) ??
  pythonTestCommand(project) ??
  (/^test\s*::?(?![:=])/m.test(project.textOf("Makefile")) ? "make test" : null);

function otherCommands(project: Project): Suggested | null {
  if (has(project, "Cargo.lock")) return { setup: "cargo fetch --locked", lock: "cargo update --workspace" };
  if (has(project, "Cargo.toml")) return { setup: "cargo fetch" };
  if (has(project, "go.mod")) return { setup: "go mod download", lock: "go mod tidy" };
  return pythonCommands(project) ?? (has(project, "Gemfile.lock") ? { lock: "bundle lock" } : null);
}

/** How to install a project's packages, and how to update its lockfile. Of several languages, that of the tests counts. */
export function detectPackageCommands(project: Project): Suggested {
  const [node, other] = [nodeCommands(project), otherCommands(project)];
  return (nodeTestCommand(project) ? (node ?? other) : (other ?? node)) ?? {};
}
