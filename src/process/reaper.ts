import { Family } from "./family.ts";

// The watchdog runs this program after Planbound has died, with the job's tag as JSON and its last known groups.
const [tag = "", ...groups] = process.argv.slice(2);
await new Family(groups.map(Number), JSON.parse(tag || "null")).kill();
