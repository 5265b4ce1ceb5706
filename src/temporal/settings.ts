import { type ClientConnectConfig, loadClientConnectConfig } from "@temporalio/envconfig";
import type { HashName } from "../objects/store.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { TemporalPlace } from "../runtime/record/launch.ts";
import type { Config } from "../runtime/settings/config.ts";
import { Git } from "../workspace/git/git.ts";
import { type Codec, codecFor } from "./codec.ts";
import { type Link, OWN_REPOSITORY, withoutUser } from "./courier.ts";

export type Given = NonNullable<Config["temporal"]>;

export interface Settings {
  readonly root: string;
  readonly place: TemporalPlace;
  readonly link: Link;
  readonly connection: ClientConnectConfig["connectionOptions"];
  readonly dataConverter: { readonly payloadCodecs: [Codec] };
}

function loadProfile() {
  try {
    return loadClientConnectConfig();
  } catch (error) {
    throw new Refusal(`Temporal's own settings cannot be read: ${messageOf(error)}`);
  }
}

/** What is `chosen` outranks the environment, then comes planbound.yaml, and then Temporal's own profile. */
export async function resolveSettings(root: string, chosen: Given, configured: Given): Promise<Settings> {
  const { env } = process;
  const { connectionOptions, namespace } = loadProfile();
  const pick = (key: keyof Given, variable: string) => chosen[key] || env[variable] || configured[key];
  const remote = pick("remote", "PLANBOUND_REMOTE") || OWN_REPOSITORY;
  const place: TemporalPlace = {
    address: pick("address", "TEMPORAL_ADDRESS") || connectionOptions.address || "localhost:7233",
    namespace: pick("namespace", "TEMPORAL_NAMESPACE") || namespace || "default",
    taskQueue: pick("taskQueue", "TEMPORAL_TASK_QUEUE") || "planbound",
    // The place is kept with each run, where no password belongs.
    ...(remote === withoutUser(remote) && { remote }),
  };
  const git = new Git(root);
  const hash = (await git.text(["rev-parse", "--show-object-format"])) as HashName;
  const link: Link = { git, hash, remote };
  return {
    root,
    place,
    link,
    connection: { ...connectionOptions, address: place.address },
    dataConverter: { payloadCodecs: [codecFor(link)] },
  };
}

/** The SDK says what it tried to do, and keeps why it failed in the cause. */
export function describeError(error: unknown): string {
  const { cause, details } = Object(error);
  return cause ? describeError(cause) : typeof details === "string" && details ? details : messageOf(error);
}

export const unreachable = ({ address }: TemporalPlace, error: unknown) =>
  new Refusal(`Cannot reach Temporal at ${address} (${describeError(error)}). Check the address, and that it runs.`);
