import { fileURLToPath } from "node:url";
import { createJiti } from "jiti";
import { ownProgram } from "../../installation.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { flow, isFlow } from "../../workflows/flow/define.ts";
import type { AnyFlow } from "../../workflows/flow/types.ts";

const LIBRARY = fileURLToPath(ownProgram("index.js"));

/** Runs a flow's file as a module. Neither package that it may import `flow` from has to be installed. */
export async function importFlow(text: string, path: string, source: string): Promise<AnyFlow> {
  const jiti = createJiti(path, {
    alias: { planbound: LIBRARY },
    virtualModules: { "@relayflows/surface": { flow } },
    // A cache on disk would be written into the user's repository, and one in memory would hide an edit.
    fsCache: false,
    moduleCache: false,
  });
  let exported: unknown;
  try {
    exported = Object(await jiti.evalModule(text, { filename: path, async: true, forceTranspile: true })).default;
  } catch (error) {
    throw new Refusal(`${source} cannot be loaded: ${messageOf(error).replace(/\nRequire stack:[\s\S]*/, "")}`);
  }
  if (isFlow(exported)) return exported;
  throw new Refusal(`${source} exports no flow. End it with: export default flow("name", async (f) => { … }).`);
}
