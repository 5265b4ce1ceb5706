import { common, createLowlight } from "lowlight";
import type { ComponentChild } from "preact";

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ["vue", "svelte"], json: ["jsonl"] });

/** Colouring more than this at once would be felt. */
const MAX_LENGTH = 30_000;

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** Source text as coloured lines. The highlighter gives a tree, and never markup that would have to be trusted. */
export function highlightLines(lines: readonly string[], path: string): ComponentChild[] {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  const text = lines.join("\n");
  if (text.length > MAX_LENGTH || !lowlight.registered(language)) return [...lines];

  const coloured: ComponentChild[][] = [[]];
  function visit(node: Node, kind: string): void {
    if (node.type === "element")
      for (const child of node.children) visit(child, String(Object(node.properties.className)[0]));
    if (node.type !== "text") return;
    for (const [index, piece] of node.value.split("\n").entries()) {
      if (index > 0) coloured.push([]);
      coloured.at(-1)?.push(kind ? <span class={kind}>{piece}</span> : piece);
    }
  }
  for (const node of lowlight.highlight(language, text).children) visit(node, "");
  return coloured;
}
