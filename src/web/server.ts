import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { shippedFile } from "../installation.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { apiFor } from "./api.ts";
import type { Site } from "./watch.ts";

const ADDRESS = "127.0.0.1";

const FILES = {
  "/": ["index.html", "text/html"],
  "/main.js": ["main.js", "text/javascript"],
  "/viewer.css": ["viewer.css", "text/css"],
} as const;

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};

/** Any site that the user visits can send requests here, and by DNS can even pass for this origin, but not by this name. */
const requireOwnPage =
  (port: number): MiddlewareHandler =>
  async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { host, origin = `http://${host}` } = context.req.header();
    const isOwn = [ADDRESS, "localhost"].some((name) => new URL(`http://${name}:${port}`).host === host);
    if (isOwn && origin === `http://${host}`) return next();
    return context.json({ error: `Only the viewer's own page may ask this. Open it on ${ADDRESS}:${port}.` }, 403);
  };

/** Other users of this machine can reach the port too. */
const requireToken =
  (token: string): MiddlewareHandler =>
  async (context, next) => {
    const given = context.req.header("authorization")?.replace(/^Bearer /i, "") ?? context.req.query("token") ?? "";
    const [offered, wanted] = [Buffer.from(given), Buffer.from(token)];
    if (offered.length === wanted.length && timingSafeEqual(offered, wanted)) return next();
    return context.json({ error: 'The token is missing or old. Open the address that "planbound ui" printed.' }, 401);
  };

/** Serves the viewer on loopback. Port 0 is any free one. */
export async function serveViewer(site: Site, wantedPort: number): Promise<{ url: string; close(): Promise<void> }> {
  const app = new Hono();
  const files = Object.entries(FILES).map(([route, [name, type]]) => {
    return { route, type, text: readFileSync(shippedFile(`dist/viewer/${name}`), "utf8") };
  });
  const server = createServer().listen(wantedPort, ADDRESS);
  await once(server, "listening").catch((error) => {
    throw new Refusal(
      `Cannot listen on port ${wantedPort} (${messageOf(error)}). Choose another, or leave --port out.`,
    );
  });
  const { port } = server.address() as AddressInfo;
  const token = randomBytes(24).toString("base64url");

  app.use(requireOwnPage(port)).use("/api/*", requireToken(token)).route("/api", apiFor(site));
  for (const { route, type, text } of files) {
    app.get(route, (context) => context.body(text, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }
  app.notFound((context) => context.json({ error: "There is nothing here." }, 404));
  app.onError((error, context) => context.json({ error: messageOf(error) }, error instanceof Refusal ? 400 : 500));
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));

  return {
    url: `http://${ADDRESS}:${port}/?token=${token}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
