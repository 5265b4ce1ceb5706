// A whole program that takes one task through one engine, and loads nothing else of the harness.
import { loadEngine } from "./engines/load.js";
import { makeTask } from "./work/task.js";

const { seed, ...contender } = JSON.parse(process.argv[2]);
const engine = await (await loadEngine(contender)).sevenStages(contender);
const outcome = await engine.outcomeOf(await engine.run(makeTask(seed)));
process.stdout.write(JSON.stringify(outcome), () => process.exit());
