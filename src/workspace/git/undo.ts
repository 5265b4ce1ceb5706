import { findRepository } from "./repository.ts";
import { undoInterruptedApply } from "./staging.ts";

// Started by a watchdog when Planbound has died in the middle of an apply.

await undoInterruptedApply(await findRepository(process.argv[2] as string));
