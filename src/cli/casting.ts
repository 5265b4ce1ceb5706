/** Each --agent is "PRESET" for every step, or "STEP=PRESET" for one. Several presets, with commas, are a panel. */
export function castingOf({ script, agent = [] }: { readonly script?: string; readonly agent?: string[] }) {
  const steps = new Map<string, string | string[]>();
  let model: string | undefined;
  for (const flag of agent) {
    const [, step, presets = flag] = /^(.+)=(.*)$/s.exec(flag) ?? [];
    if (presets.includes(","))
      steps.set(
        step ?? "senior-reviewer",
        presets.split(",").map((name) => name.trim()),
      );
    else if (step !== undefined) steps.set(step, presets);
    else model = presets;
  }
  return { script, model, steps: steps.size > 0 ? Object.fromEntries(steps) : undefined };
}
