// node test/kills/run.js KILLS RUNS-AT-ONCE
import { killUntil, runAtOnce } from "./kills.js";

const [kills = 500, runs = 50] = process.argv.slice(2).map(Number);
console.log("All kills were survived.", await killUntil(kills));
console.log(`${await runAtOnce(runs)} runs at once came to the same tree.`);
