import * as v from "valibot";
import { type GitObject, hashNameOf, idOf } from "../objects/store.ts";
import type { Conceal } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import { holdsSecret, maskSecrets } from "../review/source/secrets.ts";
import { decodeText } from "../review/text.ts";
import { describeIssue } from "../schema/errors.ts";
import { refuseNewerFormat } from "./format.ts";
import type { Entry, Journal } from "./types.ts";

const FORMAT = 1;

/** A run with everything needed to decide it again. An object that holds a secret is withheld, and null here. */
export interface Recording {
  readonly entries: readonly Entry[];
  readonly objects: ReadonlyMap<string, GitObject | null>;
}

function objectLine(id: string, { type, bytes }: GitObject, conceal: Conceal) {
  const buffer = Buffer.from(bytes);
  const isSensitive = (text: string) => holdsSecret(text) || conceal(text) !== text;
  if (type === "blob" && isSensitive(buffer.toString())) return { object: id, type, withheld: true };
  const text = type === "blob" ? decodeText(bytes) : null;
  return text === null ? { object: id, type, base64: buffer.toString("base64") } : { object: id, type, text };
}

const masking = (_key: string, value: unknown) => (typeof value === "string" ? maskSecrets(value) : value);

/** A run as JSON Lines: a header, its entries, then its objects. */
export async function writeRecording(journal: Journal, run: string, conceal: Conceal): Promise<string> {
  const entries = await journal.read(run);
  const ids = entries.flatMap(({ objects }) => objects);
  const objects = await journal.objects(run, ids);
  const lines = [
    JSON.stringify({ planbound: "recording", format: FORMAT, run, entries: entries.length }),
    ...entries.map((entry) => JSON.stringify(entry, masking)),
    ...objects.map((object, index) => JSON.stringify(objectLine(ids[index] as string, object, conceal))),
  ];
  return `${lines.join("\n")}\n`;
}

const count = v.pipe(v.number(), v.integer(), v.minValue(1));
const Header = v.object({ planbound: v.literal("recording"), format: count, entries: count });
const EntryLine = v.object({
  event: v.looseObject({
    type: v.picklist(["run-started", "run-resumed", "time-passed", "result-arrived", "run-canceled", "run-refused"]),
    atMs: v.number(),
  }),
  decisions: v.array(v.looseObject({ type: v.string() })),
  objects: v.array(v.string()),
});
const ObjectLine = v.object({
  object: v.string(),
  type: v.picklist(["blob", "tree"]),
  text: v.optional(v.string()),
  base64: v.optional(v.string()),
  withheld: v.optional(v.literal(true)),
});

export const damaged = (name: string, why: string) =>
  new Refusal(`${name} is damaged: ${why} Export the run again with "planbound export RUN".`);

export function readRecording(text: string, name: string): Recording {
  const lines = text
    .split("\n")
    .map((line, index) => ({ json: line.trim(), number: index + 1 }))
    .filter(({ json }) => json !== "");

  function parse<Schema extends v.GenericSchema>(schema: Schema, { json, number }: (typeof lines)[number]) {
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      throw damaged(name, `line ${number} is not JSON.`);
    }
    if (number === lines[0]?.number) refuseNewerFormat(Number(Object(value).format), FORMAT, name);
    const checked = v.safeParse(schema, value);
    if (!checked.success)
      throw damaged(name, `line ${number} is not what a recording holds. ${describeIssue(checked.issues[0])}`);
    return checked.output;
  }

  const [first, ...rest] = lines;
  if (!first) throw damaged(name, "it is empty.");
  const header = parse(Header, first);
  if (rest.length < header.entries) throw damaged(name, `it stops after ${rest.length} of ${header.entries} entries.`);
  const entries = rest.slice(0, header.entries).map((line) => parse(EntryLine, line) as unknown as Entry);

  const objects = new Map<string, GitObject | null>();
  for (const line of rest.slice(header.entries)) {
    const { object: id, type, text, base64 = "", withheld } = parse(ObjectLine, line);
    const object = { type, bytes: text === undefined ? Buffer.from(base64, "base64") : Buffer.from(text) };
    if (!withheld && idOf(object, hashNameOf(id)) !== id)
      throw damaged(name, `line ${line.number} does not match its id.`);
    objects.set(id, withheld ? null : object);
  }
  const missing = entries.flatMap((entry) => entry.objects).find((id) => !objects.has(id));
  if (missing) throw damaged(name, `object ${missing} is missing.`);
  return { entries, objects };
}
