// node test/simulation/run.js FIRST-SEED COUNT
import { simulateMany } from "./simulate.js";

const [first = 0, count = 1000] = process.argv.slice(2).map(Number);
console.log(`${count} seeds hold.`, await simulateMany(first, count));
