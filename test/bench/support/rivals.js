import { existsSync, readFileSync } from "node:fs";
import { benchPath } from "./programs.js";
import { refuse } from "./refuse.js";

const manifestIn = (dir) => JSON.parse(readFileSync(benchPath(`${dir}/package.json`), "utf8"));

/** Each package that the rivals are made of, with its version. */
export const rivalVersions = () => manifestIn(".").dependencies;

export function requireRivals() {
  for (const [name, version] of Object.entries(rivalVersions())) {
    const dir = `node_modules/${name}`;
    if (!existsSync(benchPath(dir)) || manifestIn(dir).version !== version) {
      refuse(
        `${name} ${version} is not installed. Run "npm ci --prefix test/bench --ignore-scripts", or give --no-rivals.`,
      );
    }
  }
}
