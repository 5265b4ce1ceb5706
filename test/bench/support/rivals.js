import { existsSync, readFileSync } from "node:fs";
import { benchPath } from "./programs.js";
import { refuse } from "./refuse.js";

const OLDEST_NODE = 24;
const OTHERWISE = "or measure Planbound alone with --no-rivals.";

const manifestIn = (dir) => JSON.parse(readFileSync(benchPath(`${dir}/package.json`), "utf8"));

/** Each package that the rivals are made of, with its version. */
export const rivalVersions = () => manifestIn(".").dependencies;

export function requireRivals() {
  if (Number.parseInt(process.versions.node, 10) < OLDEST_NODE) {
    refuse(
      `The rivals need Node ${OLDEST_NODE} or later, and this is ${process.version}. Use a newer one, ${OTHERWISE}`,
    );
  }
  for (const [name, version] of Object.entries(rivalVersions())) {
    const dir = `node_modules/${name}`;
    if (!existsSync(benchPath(dir)) || manifestIn(dir).version !== version) {
      refuse(`${name} ${version} is not installed. Run test/bench/install, ${OTHERWISE}`);
    }
  }
}
