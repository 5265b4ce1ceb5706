import type { DataConverter } from "@temporalio/client";
import { Courier, type Link } from "./courier.ts";
import { runOf } from "./routing.ts";

type PayloadCodec = NonNullable<DataConverter["payloadCodecs"]>[number];

/** Temporal takes 2 MB at most, and its history fills up long before that. */
const MAX_PAYLOAD_BYTES = 64 * 1024;
const MARK = "planbound-commit";
const FILE = "payload";

/** Puts a large payload on the remote, and gives Temporal the id of its commit. */
export function codecFor(link: Link): PayloadCodec {
  const courierIn = (context: unknown) => new Courier(link, runOf(Object(context).workflowId ?? ""));
  return {
    encode: (payloads, context) =>
      Promise.all(
        payloads.map(async (payload) => {
          if (!payload.data || payload.data.length <= MAX_PAYLOAD_BYTES) return payload;
          const courier = courierIn(context);
          const commit = await courier.pack("Payload", { files: { [FILE]: payload.data }, parents: [] });
          await courier.send([{ name: `payload-${commit}`, commit }]);
          const data = Buffer.from(JSON.stringify(`On the git remote, in commit ${commit}`));
          return { metadata: { ...payload.metadata, [MARK]: Buffer.from(commit) }, data };
        }),
      ),
    decode: (payloads, context) =>
      Promise.all(
        payloads.map(async (payload) => {
          const { [MARK]: mark, ...metadata } = payload.metadata ?? {};
          if (!mark) return payload;
          return { metadata, data: await courierIn(context).readFile(Buffer.from(mark).toString(), FILE) };
        }),
      ),
  };
}
