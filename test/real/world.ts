import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { CLIS, type CliPreset } from "../../src/models/types.ts";
import { writeFiles } from "../support/files.ts";
import { FAKE_KEY, providerEnv } from "../support/mock-models.ts";
import { emptyPlace } from "../support/mock-place.ts";
import { startMock } from "../support/mock-server.ts";

/** Each real program, with a model that it knows. */
export const CLI_PRESETS: Record<CliPreset["cli"], CliPreset> = {
  claude: { cli: "claude", model: "claude-sonnet-4-6" },
  codex: { cli: "codex", model: "gpt-5.5" },
  gemini: { cli: "gemini", model: "gemini-2.5-pro" },
  opencode: { cli: "opencode", model: "anthropic/claude-sonnet-4-6" },
};

/** Throws if one is missing. */
const PROGRAMS = Object.fromEntries(
  CLIS.map((cli) => [cli, realpathSync(join(import.meta.dirname, "node_modules/.bin", cli))]),
);

/** Codex's sandbox does not work with its home in the system's temporary folder. */
const OUTSIDE_TMP = "/var/tmp";

/** Gemini can exit holding a lock when a model answers within a second, and then waits up to a minute at its next start. */
const GEMINI_UNLOCKED = `#!/bin/sh
/bin/rm -rf "$HOME/.gemini/projects.json.lock"
exec "${PROGRAMS.gemini}" "$@"
`;

const codexConfig = (url: string) => `
check_for_update_on_startup = false
model_provider = "mock"
analytics.enabled = false
feedback.enabled = false
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "CODEX_API_KEY", wire_api = "responses" }
`;

export const GEMINI_SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

/**
 * A mock model server that follows `script`, and a user whose `env` aims all four real programs and every HTTP
 * provider at it. `root` and `dir` are empty git repositories. Call `close` when done.
 */
export async function realWorld(script: Parameters<typeof startMock>[0], key = FAKE_KEY) {
  const mock = await startMock(script);
  const { gemini: _, ...linked } = PROGRAMS;
  const place = emptyPlace(linked, OUTSIDE_TMP);
  writeFiles(place.bin, { gemini: GEMINI_UNLOCKED });
  writeFiles(place.home, {
    ".codex/config.toml": codexConfig(mock.url),
    ".gemini/settings.json": JSON.stringify(GEMINI_SETTINGS),
    ".config/opencode/opencode.json": JSON.stringify({
      provider: { anthropic: { options: { baseURL: `${mock.url}/v1` } } },
    }),
  });
  const env = {
    ...place.env,
    ...providerEnv(mock.url, key),
    CODEX_API_KEY: key,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  };
  for (const cwd of [place.root, place.dir]) execFileSync("git", ["init", "-q"], { cwd, env });
  return {
    ...place,
    env,
    mock,
    async close() {
      await mock.close();
      place.remove();
    },
  };
}
