import { join } from "node:path";
import { has, type Project, type Suggested } from "./project.ts";

export const PYTEST_SETTINGS = ["pyproject.toml", "setup.cfg", "tox.ini"];

/** By lockfile. Each makes an environment for the checkout, so a change may add a dependency. */
export const PYTHON_MANAGERS = {
  "uv.lock": { test: "uv run --no-sync python -m pytest", setup: "uv sync --locked --all-packages", lock: "uv lock" },
  "poetry.lock": { test: "poetry run python -m pytest", setup: "poetry install", lock: "poetry lock" },
};

function usesPytest(project: Project): boolean {
  const configures = (name: string) => /^\[(?:tool[.:])?pytest/m.test(project.textOf(name));
  const holdsTests = (folder: string) => project.namesIn(folder).some((name) => /^test_.*\.py$|_test\.py$/.test(name));
  return (
    has(project, "pytest.ini", "conftest.py") ||
    PYTEST_SETTINGS.some(configures) ||
    ["", "test", "tests"].some(holdsTests)
  );
}

/** A virtual environment cannot be copied, since it holds its own absolute path, so it is used where it is. */
function pythonOf(project: Project): string {
  const python = [".venv/bin/python", "venv/bin/python"].find((path) => has(project, path));
  return python ? `'${join(project.root, python).replaceAll("'", "'\\''")}'` : "python3";
}

export const pythonTestCommand = (project: Project) => (usesPytest(project) ? `${pythonOf(project)} -m pytest` : null);

export function pythonCommands(project: Project): Suggested | null {
  const [, manager] = Object.entries(PYTHON_MANAGERS).find(([lockfile]) => has(project, lockfile)) ?? [];
  return manager ? { ...manager, test: usesPytest(project) ? manager.test : undefined } : null;
}
