/** A family of languages that write comments and strings alike. */
export type Language =
  "javascript" | "python" | "go" | "rust" | "java" | "markup" | "markdown" | "rst" | "toml" | "other";

const EXTENSIONS: readonly (readonly [Language, RegExp])[] = [
  ["javascript", /\.[cm]?[jt]sx?$/i],
  ["python", /\.pyi?$/i],
  ["go", /\.go$/i],
  ["rust", /\.rs$/i],
  ["java", /\.(?:java|kts?|scala|groovy|gradle|cs|c|h|cc|cpp|hpp|swift)$/i],
  ["markup", /\.(?:x?html?|xml|svg|vue|svelte|astro|jsp|xaml|csproj)$/i],
  ["markdown", /\.(?:mdx?|markdown)$/i],
  ["rst", /\.rst$/i],
  ["toml", /\.toml$/i],
];

export const languageOf = (path: string): Language => EXTENSIONS.find(([, ends]) => ends.test(path))?.[0] ?? "other";
