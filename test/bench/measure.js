// node test/bench/measure.js JOB [CONTENDER] [--smoke] [--keep FOLDER]
// Takes one measurement in this process, and prints the figure. To profile it, give Node `--cpu-prof` and an absolute
// `--cpu-prof-dir`: the commands that it starts write their profiles there too.
import { JOBS } from "./jobs/index.js";
import { positionals } from "./support/options.js";
import { NO_TELEMETRY } from "./support/programs.js";
import { refuse } from "./support/refuse.js";
import { requireRivals } from "./support/rivals.js";

const choose = (kind, name, choices) =>
  Object.hasOwn(choices, name)
    ? choices[name]
    : refuse(`Name one of these ${kind}: ${Object.keys(choices).join(", ")}.`);

const [name, label = "Planbound"] = positionals;
const { contenders, measure } = choose("jobs", name, JOBS);
const contender = choose("contenders", label, contenders);
if (contender.rival) {
  requireRivals();
  Object.assign(process.env, NO_TELEMETRY);
}
// A rival may leave timers running.
process.stdout.write(`${await measure(contender)}\n`, () => process.exit());
