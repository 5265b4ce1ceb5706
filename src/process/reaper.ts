import { Family } from "./family.ts";

// The watchdog runs this program, with the last known process groups as its arguments, after Planbound has died.
await new Family(process.argv.slice(2).map(Number)).kill();
