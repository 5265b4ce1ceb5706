import { Agent, fetch as fetchWith } from "undici";
import { Refusal } from "../../refusal.ts";
import type { HttpPreset } from "../types.ts";
import type { Connection, Provider } from "./providers.ts";

/** Node's own fetch gives up after five silent minutes, and a local model can take longer over a prompt. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** A redirect is not followed, since it would carry the key to wherever it leads. */
const patientFetch = ((url: string, init: object) =>
  fetchWith(url, { ...init, dispatcher, redirect: "manual" })) as unknown as typeof fetch;

function keyFor(name: string, preset: HttpPreset, provider: Provider, env: NodeJS.ProcessEnv): string {
  const variables = preset.apiKeyEnv ? [preset.apiKeyEnv] : provider.keyVariables;
  const key = variables.map((variable) => env[variable]?.trim()).find(Boolean);
  if (key || variables.length === 0) return key ?? "";
  // A key is easily pasted where its variable's name belongs.
  const variable = /^[A-Z_][A-Z\d_]*$/.test(variables[0] ?? "") ? variables[0] : 'the variable that "apiKeyEnv" names';
  throw new Refusal(`The agent "${name}" needs a key. Set ${variable}, or name another variable in "apiKeyEnv".`);
}

function urlFor(name: string, preset: HttpPreset, provider: Provider, env: NodeJS.ProcessEnv): string {
  const url = URL.parse(preset.baseUrl || env[provider.urlVariable] || provider.defaultUrl || "");
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const setting = preset.baseUrl || !env[provider.urlVariable] ? '"baseUrl"' : provider.urlVariable;
    throw new Refusal(
      `The agent "${name}" needs its server's address. Set ${setting} to one like http://127.0.0.1:8080/v1, with no password in it.`,
    );
  }
  const base = url.href.replace(/\/+$/, "");
  return provider.version && !/\/v\d\w*$/.test(base) ? `${base}/${provider.version}` : base;
}

export const connectionFor = (...settings: Parameters<typeof keyFor>): Connection => ({
  baseURL: urlFor(...settings),
  apiKey: keyFor(...settings),
  fetch: patientFetch,
});
