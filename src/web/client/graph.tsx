import { Graph as Layout, layout } from "@dagrejs/dagre";
import { useMemo } from "preact/hooks";
import type { RunDetail } from "../detail.ts";
import type { GraphNode } from "../graph.ts";
import { MARKS } from "./parts.tsx";

const MAX_NODES = 60;
const MAX_LABEL = 24;
const HEIGHT = 46;
const CHARACTER_WIDTH = 7.4;

const labelOf = ({ id }: GraphNode) => (id.length > MAX_LABEL ? `…${id.slice(1 - MAX_LABEL)}` : id);

function arrange(nodes: readonly GraphNode[]) {
  const graph = new Layout().setGraph({ rankdir: "LR", ranksep: 26, nodesep: 12, marginx: 4, marginy: 4 });
  for (const node of nodes) {
    graph.setNode(`#${node.step}`, {
      width: Math.max(104, 44 + labelOf(node).length * CHARACTER_WIDTH),
      height: HEIGHT,
    });
  }
  for (const { step, after } of nodes) {
    for (const earlier of after) if (graph.hasNode(`#${earlier}`)) graph.setEdge(`#${earlier}`, `#${step}`, {});
  }
  layout(graph);
  return graph;
}

/** How each step stood once the entry at `position` was made. */
function standingAt({ attempts, length }: RunDetail, position: number) {
  const standing = new Map<string, { state: keyof typeof MARKS; note: string; index: number }>();
  for (const [index, { step, first, last, outcome, number, agent }] of attempts.entries()) {
    if (first > position) break;
    const isSettled = position === length - 1 || (last !== null && last <= position);
    const note = number > 1 ? `attempt ${number}` : (agent ?? "");
    standing.set(step, { state: isSettled ? outcome : "running", note, index });
  }
  return standing;
}

export function StepGraph({ run, position }: { readonly run: RunDetail; readonly position: number }) {
  const standing = standingAt(run, position);
  // Of a long run, the stretch is shown in which it was working. It moves in strides, so that it is seldom laid out.
  const stride = MAX_NODES / 2;
  const start = run.graph.length > MAX_NODES ? Math.max(0, Math.floor(standing.size / stride) - 1) * stride : 0;
  const nodes = run.graph.slice(start, start + MAX_NODES);
  const graph = useMemo(() => arrange(nodes), [JSON.stringify(nodes)]);
  const { width, height } = graph.graph();

  return (
    <div class="card graph">
      <svg width={width} height={height} aria-label="The steps, in the order of their turns">
        {graph.edges().map((edge) => (
          <polyline
            key={`${edge.v} ${edge.w}`}
            points={graph
              .edge(edge)
              .points.map(({ x, y }: { x: number; y: number }) => `${x},${y}`)
              .join(" ")}
          />
        ))}
        {nodes.map((node) => {
          const { x, y, width } = graph.node(`#${node.step}`);
          const { state = "pending", note = "", index } = standing.get(node.step) ?? {};
          const href = index === undefined ? undefined : `#/${run.id}/overview/${index}`;
          return (
            <a key={node.step} href={href} class={`node ${state}`} aria-label={`${node.id}: ${state}`}>
              <g transform={`translate(${x - width / 2} ${y - HEIGHT / 2})`}>
                <title>{node.id}</title>
                <rect width={width} height={HEIGHT} rx="7" />
                <text class="mark" x="10" y={note ? 20 : 28}>
                  {MARKS[state]}
                </text>
                <text x="27" y={note ? 20 : 28}>
                  {labelOf(node)}
                </text>
                <text class="note" x="27" y="36">
                  {note.slice(0, Math.floor((width - 32) / 6))}
                </text>
              </g>
            </a>
          );
        })}
      </svg>
      {nodes.length < run.graph.length && (
        <p class="muted">
          Steps {start + 1} to {start + nodes.length} of {run.graph.length}
        </p>
      )}
    </div>
  );
}
