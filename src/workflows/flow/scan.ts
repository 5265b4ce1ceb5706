import { parse } from "@babel/parser";
import type { CallExpression, Node, TaggedTemplateExpression } from "@babel/types";
import { match, P } from "ts-pattern";
import { faultAt, messageOf } from "../../refusal.ts";
import type { Defaults, Outlined } from "../types.ts";
import { callsWith, declarationOf, gateOf, type Verb } from "./calls.ts";
import { callNamer } from "./ids.ts";

// The steps that a flow's text shows. Running the body to find them could have any effect, so it is only read.

/** Stands for whatever only a run can tell. */
const UNKNOWN = "…";

const isNode = (value: unknown): value is Node => typeof Object(value).type === "string";
const isFunction = (node: Node) => /Function|Method/.test(node.type);
const mayRepeat = (node: Node) => isFunction(node) || /^(?:For|While|DoWhile)/.test(node.type);

/** Each node beneath one, with its ancestors from there down. Children come before their parents, as they run. */
function* walk(node: Node, above: readonly Node[] = []): Generator<readonly [Node, readonly Node[]]> {
  for (const child of Object.values(node).flat().filter(isNode)) yield* walk(child, [...above, node]);
  yield [node, above];
}

function evaluate(node: Node | null | undefined, constants: ReadonlyMap<string, unknown>): unknown {
  const inner = (part: Node | null) => evaluate(part, constants);
  return match(node)
    .with({ type: P.union("StringLiteral", "NumericLiteral", "BooleanLiteral") }, ({ value }) => value)
    .with({ type: "TemplateLiteral" }, ({ quasis }) => quasis.map(({ value }) => value.cooked).join(UNKNOWN))
    .with({ type: P.union("TSAsExpression", "TSSatisfiesExpression") }, ({ expression }) => inner(expression))
    .with({ type: "Identifier" }, ({ name }) => constants.get(name))
    .with({ type: "ArrayExpression" }, ({ elements }) => elements.map((element) => inner(element) ?? UNKNOWN))
    .with({ type: "ObjectExpression" }, ({ properties }) => {
      const entries = properties.flatMap((property) => {
        if (property.type === "SpreadElement") return Object.entries(Object(inner(property.argument)));
        if (property.type !== "ObjectProperty" || property.computed) return [];
        return [[property.key.type === "Identifier" ? property.key.name : inner(property.key), inner(property.value)]];
      });
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    })
    .otherwise(() => undefined);
}

const isLiteral = (node: Node): boolean =>
  [...walk(node)].every(([part, above]) => {
    const holder = above.at(-1);
    if (part.type === "TemplateLiteral") return part.expressions.length === 0;
    const isKey = holder?.type === "ObjectProperty" && holder.key === part && !holder.computed;
    return (
      isKey ||
      /^(?:(?:String|Numeric|Boolean)Literal|TemplateElement|Object(?:Expression|Property)|ArrayExpression)$/.test(
        part.type,
      )
    );
  });

/** The name of the method that a node calls, and what it is called on. */
const methodOf = (node: Node | undefined) =>
  match(node?.type === "TaggedTemplateExpression" ? node.tag : node?.type === "CallExpression" && node.callee)
    .with({ type: "MemberExpression", property: { type: "Identifier" } }, ({ object, property }) => ({
      object,
      name: property.name,
    }))
    .otherwise(() => null);

const argumentsOf = (node: CallExpression | TaggedTemplateExpression) =>
  node.type === "CallExpression" ? node.arguments : [node.quasi];

/** Calls whose arguments cannot be read, and those in other files, are left out. `isWhole` says that there are none. */
export function scanFlow(text: string, source: string, defaults: Defaults): { outline: Outlined[]; isWhole: boolean } {
  const nodes = [...walk(parse(text, { sourceType: "module", plugins: ["typescript"], attachComment: false }).program)];
  const definition = nodes.findLast(([node]) => node.type === "CallExpression" && Object(node.callee).name === "flow");
  const body = (definition?.[0] as CallExpression | undefined)?.arguments.at(-1);
  const context: unknown = Object(body).params?.[0]?.name;
  const [calls, idFor, constants] = [callsWith(defaults), callNamer(), new Map<string, unknown>()];
  const outline: Outlined[] = [];
  let unread = context === undefined ? 1 : -1;

  for (const [node, above] of nodes) {
    if (node.type === "VariableDeclarator" && node.id.type === "Identifier" && Object(above.at(-1)).kind === "const") {
      constants.set(node.id.name, evaluate(node.init, constants));
    }
    if (!above.includes(body as Node)) continue;
    // Each mention of the context, but for its declaration, must be one of the calls that are read below.
    if (node.type === "Identifier" && node.name === context) unread += 1;
    const method = methodOf(node);
    if (!method || Object(method.object).name !== context) continue;
    const line = node.loc?.start.line as number;
    /** Undefined if what could be read of these arguments is wrong. It throws if the whole is sure to be wrong too. */
    function attempt<Value>(given: readonly Node[], read: (...values: unknown[]) => Value): Value | undefined {
      try {
        return read(...given.map((argument) => evaluate(argument, constants)));
      } catch (error) {
        const isSure = given.every(isLiteral) || messageOf(error).includes("unknown key");
        if (isSure) throw faultAt(source, line, messageOf(error));
      }
    }
    const given = argumentsOf(node as CallExpression);
    if (method.name === "done") {
      attempt(given, declarationOf);
      unread -= 1;
    }
    if (!Object.hasOwn(calls, method.name)) continue;
    const verb = method.name as Verb;
    const gating =
      methodOf(above.at(-2))?.name === "gate" ? (above.at(-2) as CallExpression).arguments.slice(0, 1) : [];
    const found = attempt(given, (first = UNKNOWN, options) => {
      const call = calls[verb](first, verb === "agent" ? { task: UNKNOWN, ...Object(options) } : options);
      return { call, id: idFor(verb, call), agent: Object(options).cli ?? null };
    });
    if (!found) continue;
    const { call, id, agent } = found;
    const gate = gating.length > 0 ? attempt(gating, (written) => gateOf(written, id)) : undefined;
    const step = attempt([...given, ...gating], () => call.step(id, gate));
    if (!step) continue;
    const repeats = above.slice(above.indexOf(body as Node) + 1).some(mayRepeat);
    outline.push({ name: id, agent, state: "pending", line, step, mayRepeat: repeats });
    unread -= 1;
  }
  return { outline, isWhole: unread === 0 };
}
