import {
  type Alias,
  type ErrorCode,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
} from "yaml";
import { faultAt, messageOf, Refusal } from "../refusal.ts";

const MAX_DEPTH = 64;
/** The characters that aliases may add, once each stands for what it names. */
const MAX_EXPANSION = 8_000_000;
const TOO_DEEP = `It nests more than ${MAX_DEPTH} levels deep.`;

const PLAINER: Partial<Record<ErrorCode, string>> = {
  RESOURCE_EXHAUSTION: TOO_DEEP,
  MULTIPLE_DOCS: 'A second document starts here. Remove the "---".',
};

const invalid = (cause: string) => `This is not valid YAML: ${cause}.`;

export interface YamlDocument {
  readonly value: unknown;
  /** The line of the value at a path, or of the nearest one above it. */
  lineOf(path: readonly unknown[]): number;
}

/** Parses YAML that may be anyone's. Its size and depth are measured before any alias is followed. */
export function readYaml(text: string, source: string): YamlDocument {
  const lineCounter = new LineCounter();
  // The parser's own search for repeated keys takes quadratic time.
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
  // It takes a lone carriage return for text, so one leading comment would swallow such a file whole.
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), options);
  const lineAt = (offset = 0) => Math.max(1, lineCounter.linePos(offset).line);
  const lineOfNode = (node: unknown) => lineAt(isNode(node) ? node.range?.[0] : 0);
  const [error] = document.errors;
  if (error) throw faultAt(source, lineAt(error.pos[0]), PLAINER[error.code] ?? invalid(error.message));

  const anchors = new Map<string, { size: number; height: number; node: ReturnType<Alias["resolve"]> }>();
  function measure(node: unknown, depth: number): { size: number; height: number } {
    const fault = (message: string, at = node) => faultAt(source, lineOfNode(at), message);
    const known = isAlias(node) ? anchors.get(node.source) : { size: 1, height: 0 };
    if (!known)
      throw fault(`The alias *${Object(node).source} names nothing that ends before it. Put a glob in quotes.`);
    // Its own search for each alias's anchor takes quadratic time too.
    if (isAlias(node) && "node" in known) node.resolve = () => known.node;
    if (depth + known.height > MAX_DEPTH) throw fault(TOO_DEEP);
    const total = { ...known, size: known.size + (isScalar(node) ? String(node.value).length : 0) };
    const anchor = isScalar(node) || isCollection(node) ? node.anchor : undefined;
    if (anchor) anchors.delete(anchor);
    const keys = new Set<unknown>();
    for (const item of isCollection(node) ? node.items : []) {
      const key = isPair(item) && isScalar(item.key) ? item.key : null;
      if (key && keys.has(key.value)) throw fault(`The key "${key.value}" appears twice.`, key);
      if (key) keys.add(key.value);
      for (const part of isPair(item) ? [item.key, item.value] : [item]) {
        const { size, height } = measure(part, depth + 1);
        total.size += size;
        total.height = Math.max(total.height, height + 1);
      }
      if (total.size > text.length + MAX_EXPANSION)
        throw fault(`Its aliases expand to over ${MAX_EXPANSION} characters.`);
    }
    if (anchor) anchors.set(anchor, { ...total, node: node as ReturnType<Alias["resolve"]> });
    return total;
  }
  measure(document.contents, 0);

  function lineOf(path: readonly unknown[]): number {
    if (path.length === 0) return 1;
    const holder = document.getIn(path.slice(0, -1), true);
    const pair = isMap(holder) && holder.items.find(({ key }) => isScalar(key) && key.value === path.at(-1));
    const node = pair ? pair.key : document.getIn(path, true);
    return isNode(node) ? lineOfNode(node) : lineOf(path.slice(0, -1));
  }
  try {
    return { value: document.toJS({ maxAliasCount: -1 }), lineOf };
  } catch (late) {
    // A bad merge shows only now, and without its place.
    throw new Refusal(`${source}: ${invalid(messageOf(late))}`);
  }
}
