import type { ModelAdapter, Place, Preset } from "./types.ts";

const PROGRAMS = {
  claude: async () => (await import("./agents/claude.ts")).claude,
  codex: async () => (await import("./agents/codex.ts")).codex,
  gemini: async () => (await import("./agents/gemini.ts")).gemini,
  opencode: async () => (await import("./agents/opencode.ts")).opencode,
};

/** Loads the one adapter that a preset needs. It calls no model, and throws a `Refusal` for a preset that cannot work. */
export async function createAdapter(name: string, preset: Preset, place: Place): Promise<ModelAdapter> {
  if ("provider" in preset) return (await import("./http/adapter.ts")).httpAdapter(name, preset, place);
  if ("command" in preset) return (await import("./agents/command.ts")).commandAdapter(name, preset, place);
  return (await import("./agents/driver.ts")).cliAdapter(name, preset, place, await PROGRAMS[preset.cli]());
}
