import { Refusal } from "../refusal.ts";
import { serveViewer } from "../web/server.ts";
import { inRepository } from "./here.ts";
import type { Terminal } from "./terminal.ts";

const MAX_PORT = 65_535;

export function ui(terminal: Terminal, { port = "0" }: { readonly port?: string }): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > MAX_PORT)
    throw new Refusal(`--port takes a number up to ${MAX_PORT}, and not "${port}".`);
  return inRepository(async (journal, root) => {
    const { url, close } = await serveViewer({ journal, root }, Number(port));
    const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
    // Whoever starts it reads one line, since it goes on running.
    if (terminal.wantsJson) terminal.data(`${JSON.stringify({ url })}\n`);
    else
      terminal.data(
        `Open ${url}\nWhoever has that address can steer your runs. Ctrl-C stops the viewer, but no run.\n`,
      );
    await stopped;
    await close();
  });
}
