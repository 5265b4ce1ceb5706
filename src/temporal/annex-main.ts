import { messageOf } from "../refusal.ts";
import { plain } from "../text/display.ts";
import type { Order, Reply } from "./annex.ts";
import { Courier } from "./courier.ts";
import { Engagement } from "./engagement.ts";
import { openPremises } from "./station.ts";
import type { Performed } from "./types.ts";

// The process behind an `Annex`. It ends with its worker.

const opening = openPremises(".", process.env, (message) => console.error(plain(message)));
const { signal } = new AbortController();
let engagement: Engagement | undefined;

async function carryOut({ id, hash, remote, ...errand }: Order): Promise<Reply> {
  const premises = await opening;
  engagement ??= new Engagement(
    premises,
    new Courier({ git: premises.repository.git, hash, remote }, errand.whereabouts.run),
  );
  return engagement.perform(errand, signal).then(
    (performed) => ({ id, performed: performed as Performed }),
    (error) => ({ id, error: messageOf(error) }),
  );
}

process.on("message", async (order: Order) => process.send?.(await carryOut(order)));
process.on("disconnect", () => process.exit());
