import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { chatCompletions, PROTOCOLS, type Utterance } from "./mock-protocols.ts";

export { TOKENS } from "./mock-protocols.ts";

/** The answer to one request. An agent takes one turn for each tool call, and one more for its reply. */
export type Turn =
  | Utterance
  | { status: number; message?: string; headers?: Record<string, string> }
  /** Starts to say this, then drops the connection or ends the stream as if nothing were missing. */
  | { say: string; cut: "socket" | "stream" }
  /** Ignores the request for a stream. */
  | { say: string; isTruncated?: boolean; isWhole: true }
  /** Answers 200 with exactly this. */
  | { body: string }
  | { silent: true };

export interface Received {
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly raw: string;
  readonly body;
}

export interface MockServer {
  /** Without a path. */
  readonly url: string;
  /** The model requests so far. */
  readonly requests: Received[];
  close(): Promise<void>;
}

function answer(turn: Turn, protocol: (typeof PROTOCOLS)[number], body, response: ServerResponse): void {
  if ("silent" in turn) return;
  if ("status" in turn) {
    response.writeHead(turn.status, { "content-type": "application/json", ...turn.headers });
    response.end(JSON.stringify(protocol.error(turn.status, turn.message ?? "The mock refuses.")));
    return;
  }
  if ("body" in turn) return void response.end(turn.body);
  if ("isWhole" in turn || (protocol === chatCompletions && !body.stream)) {
    const whole = JSON.stringify(protocol.whole(turn));
    response.writeHead(200, { "content-type": "application/json" }).end("cut" in turn ? whole.slice(0, -1) : whole);
    return;
  }
  const frames = protocol
    .events(turn, body)
    .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  const stream = ("cut" in turn ? frames.slice(0, -2) : frames).join("");
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (turn.cut === "socket") response.write(stream, () => setTimeout(() => response.destroy(), 20));
  else response.end(stream);
}

/**
 * A model server on loopback that speaks the protocols of Anthropic, OpenAI and Google.
 * A list of turns is served in order, and its last turn repeats. A function chooses the turn for each request.
 */
export async function startMock(script: readonly Turn[] | ((request: Received) => Turn)): Promise<MockServer> {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://mock").pathname;
    const protocol = PROTOCOLS.find((candidate) => candidate.path.test(path));
    const raw = await text(request).catch(() => "");
    if (!protocol || !raw) return response.writeHead(404).end();
    const received = { path, headers: request.headers, raw, body: JSON.parse(raw) };
    requests.push(received);
    const turn = typeof script === "function" ? script(received) : (script[requests.length - 1] ?? script.at(-1));
    answer(turn, protocol, received.body, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
