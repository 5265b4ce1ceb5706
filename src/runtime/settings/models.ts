import { HTTP_PROVIDERS } from "../../models/http/providers.ts";
import { createAdapter } from "../../models/presets.ts";
import { CLIS, type Place, PROVIDERS } from "../../models/types.ts";
import { messageOf } from "../../refusal.ts";
import type { Config } from "./config.ts";
import { describePreset, findPreset } from "./presets.ts";

export interface ListedModel {
  /** As a step's agent is named. A provider takes any of its models in place of MODEL. */
  readonly name: string;
  readonly kind: "preset" | "program" | "provider";
  readonly runs: string;
  /** Why it cannot be used. Null if its program or key is there, which says nothing of its login or quota. */
  readonly problem: string | null;
}

type Presets = Pick<Config, "agents">;

/** It starts no program and calls no model. */
export async function listModel(name: string, { agents }: Presets, place: Place) {
  const preset = findPreset(name, agents);
  const problem = await createAdapter(name, preset, place).then(() => null, messageOf);
  // A command's arguments are the user's own business.
  return { runs: "command" in preset ? preset.command : describePreset(preset), problem };
}

/** Every agent that a step can be given. */
export function listModels({ agents = {} }: Presets, place: Place): Promise<ListedModel[]> {
  const hosted = PROVIDERS.filter((provider) => HTTP_PROVIDERS[provider].defaultUrl);
  const candidates = [
    ...Object.keys(agents).map((name) => ({ name, kind: "preset" as const })),
    ...CLIS.filter((name) => !Object.hasOwn(agents, name)).map((name) => ({ name, kind: "program" as const })),
    ...hosted.map((provider) => ({ name: `${provider}/MODEL`, kind: "provider" as const })),
  ];
  return Promise.all(
    candidates.map(async (known) => ({ ...known, ...(await listModel(known.name, { agents }, place)) })),
  );
}
