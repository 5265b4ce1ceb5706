import { hash } from "node:crypto";
import type { DataConverter } from "@temporalio/client";
import { valueAt } from "../review/values.ts";
import { Courier, type Link } from "./courier.ts";
import { runOf } from "./routing.ts";

type PayloadCodec = NonNullable<DataConverter["payloadCodecs"]>[number];

/** Temporal takes 2 MB at most, and its history fills up long before that. */
const MAX_PAYLOAD_BYTES = 64 * 1024;
const MARK = "planbound-commit";
const FILE = "payload";

export interface Codec extends PayloadCodec {
  /** An activity's result is encoded after its last heartbeat, too late for a slow push. So it sends that itself. */
  sendAhead(run: string, result: unknown): Promise<void>;
}

const isLarge = (data: Uint8Array) => data.length > MAX_PAYLOAD_BYTES;
const runIn = (context: unknown) => runOf(String(valueAt(context, ["workflowId"]) ?? ""));

/** Puts a large payload on the remote, and gives Temporal the id of its commit. */
export function codecFor(link: Link): Codec {
  const sentAhead = new Map<string, string>();
  const keyOf = (run: string, data: Uint8Array) => run + hash("sha256", data);

  async function send(run: string, data: Uint8Array): Promise<string> {
    const courier = new Courier(link, run);
    const commit = await courier.pack("Payload", { files: { [FILE]: data }, parents: [] });
    await courier.send([{ name: `payload-${commit}`, commit }]);
    return commit;
  }

  return {
    async sendAhead(run, result) {
      const data = Buffer.from(JSON.stringify(result));
      if (isLarge(data)) sentAhead.set(keyOf(run, data), await send(run, data));
    },
    encode: (payloads, context) =>
      Promise.all(
        payloads.map(async (payload) => {
          if (!payload.data || !isLarge(payload.data)) return payload;
          const key = keyOf(runIn(context), payload.data);
          const commit = sentAhead.get(key) ?? (await send(runIn(context), payload.data));
          sentAhead.delete(key);
          const data = Buffer.from(JSON.stringify(`On the git remote, in commit ${commit}`));
          return { metadata: { ...payload.metadata, [MARK]: Buffer.from(commit) }, data };
        }),
      ),
    decode: (payloads, context) =>
      Promise.all(
        payloads.map(async (payload) => {
          const { [MARK]: mark, ...metadata } = payload.metadata ?? {};
          if (!mark) return payload;
          const courier = new Courier(link, runIn(context));
          return { metadata, data: await courier.readFile(Buffer.from(mark).toString(), FILE) };
        }),
      ),
  };
}
