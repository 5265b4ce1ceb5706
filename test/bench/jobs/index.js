import { COMMAND_JOBS } from "./commands.js";
import { ENGINE_JOBS } from "./engines.js";
import { GROWTH_JOBS } from "./growth.js";
import { LIBRARY_JOBS } from "./library.js";

/**
 * Every job, by name. An entry has:
 * - `title` and `unit`.
 * - `contenders`: settings by label, with "Planbound" among them. Those of another engine name it as `rival`.
 * - `measure(settings)`: one figure, taken in a process of its own. It throws if the result is wrong.
 * - `targets`, if any: Planbound's figure is `atLeast` or `atMost` that multiple `of` the best among some labels.
 * - `rounds`, where one is enough or more would take too long.
 */
export const JOBS = { ...ENGINE_JOBS, ...COMMAND_JOBS, ...LIBRARY_JOBS, ...GROWTH_JOBS };
