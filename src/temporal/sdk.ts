import { Refusal } from "../refusal.ts";

const CLIENT = ["client", "envconfig"];
const PACKAGES = { client: CLIENT, worker: [...CLIENT, "worker", "workflow", "activity"] };

function isInstalled(name: string): boolean {
  try {
    return !!import.meta.resolve(name);
  } catch {
    return false;
  }
}

/** Temporal's SDK is some 300 MB, so it is not installed with Planbound. Call this before importing what needs it. */
export function requireSdk(role: keyof typeof PACKAGES): void {
  const names = PACKAGES[role].map((name) => `@temporalio/${name}`);
  if (names.every(isInstalled)) return;
  const isGlobal = import.meta.url.includes("/lib/node_modules/planbound/");
  throw new Refusal(
    `Temporal's SDK is not installed. Run: npm install${isGlobal ? " --global" : ""} ${names.join(" ")}`,
  );
}
