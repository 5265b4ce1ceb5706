/** Follows Make from the goals that a command names to the recipes that it runs. */
import { folderOf, nameOf } from "../paths.ts";
import { type Command, commandsIn, joinContinued, pathFrom } from "./commands.ts";

export const MAKEFILE_NAME = /^(?:GNUm|M|m)akefile$/;

/** Stands for the goal of a `make` that names none. */
const DEFAULT_GOAL = ".DEFAULT_GOAL";

const MAKE = /^(?:g?make|\$[({]MAKE[)}])$/;
const FOLDER_OPTION = /^(?:-C|--directory)$/;
const FILE_OPTION = /^(?:-f|--file)$/;

const ASSIGNMENT = /^(?:export )?([\w.]+)[ \t]*([:?+]{0,2})=(.*)/;
const RULE = /^([^\s:=#][^:=]*)::?(?!=)([^;#]*)(?:;(.*))?/;
const VARIABLE = /\$[({](\w+)[)}]/g;
const LEADING_VARIABLE = /^\$[({](\w+)[)}]/;
/** Each use copies a variable's value. */
const MAX_VALUE_LENGTH = 1000;

/** A line that only builds the program changes whenever the program gains a file. */
const BUILD_STEP = /^(?:cc|gcc|[cg]\+\+|clang|javac|mkdir|(?:go|cargo) build|\$[({](?:CC|CXX)[)}])\s[^;&|]*$/;

interface Rule {
  readonly prerequisites: string[];
  readonly recipe: string[];
}

/** The goals that a command asks of the Makefile at a path. */
function goalsOf({ words: [program, ...args], folder }: Command, path: string): string[] {
  if (!MAKE.test(nameOf(program as string))) return [];
  const optionValue = (option: RegExp) => args.find((_, at) => option.test(args[at - 1] ?? ""));
  const home = pathFrom(folder, optionValue(FOLDER_OPTION) ?? "");
  const file = optionValue(FILE_OPTION);
  const isRead = file ? pathFrom(home, file) === path : home === folderOf(path) && MAKEFILE_NAME.test(nameOf(path));
  if (!isRead) return [];
  const goals = args.filter((word, at) => {
    const previous = args[at - 1] ?? "";
    return !/^-|^\d+$|=/.test(word) && !FOLDER_OPTION.test(previous) && !FILE_OPTION.test(previous);
  });
  return goals.length > 0 ? goals : [DEFAULT_GOAL];
}

const goalsIn = (commands: string, path: string, home = "") =>
  [...commandsIn(commands, home)].flatMap((command) => goalsOf(command, path));

class Makefile {
  readonly #rules = new Map<string, Rule[]>();
  readonly #variables = new Map<string, string>();
  readonly #visited = new Set<Rule>();

  constructor(text: string) {
    let recipe: string[] = [];
    for (const line of joinContinued(text).split(/\r?\n/)) {
      if (line.startsWith("\t")) recipe.push(line);
      else if (!this.#readAssignment(line)) recipe = this.#readRule(line) ?? recipe;
    }
  }

  /** The targets that a goal needs, and the lines of its recipe. Gives each rule only once. */
  visit(goal: string): Rule {
    if (goal === DEFAULT_GOAL) {
      const first = this.#variables.get(goal) ?? [...this.#rules.keys()].find((name) => !/^\.|%/.test(name));
      return { prerequisites: first ? [first] : [], recipe: [] };
    }
    const rules = (this.#rules.get(goal) ?? []).filter((rule) => !this.#visited.has(rule));
    for (const rule of rules) this.#visited.add(rule);
    const needed = rules.flatMap(({ prerequisites }) => prerequisites);
    const lines = rules.flatMap(({ recipe }) => recipe);
    return {
      prerequisites: needed.filter((name) => this.#rules.has(name)),
      recipe: lines.map((line) => this.#expand(line.replace(/^[\s@+]+/, ""), LEADING_VARIABLE)),
    };
  }

  #expand(text: string, variable: RegExp): string {
    return text.replace(variable, (written, name) => this.#variables.get(name) ?? written);
  }

  #wordsIn(text: string): string[] {
    return this.#expand(text, VARIABLE).match(/\S+/g) ?? [];
  }

  #readAssignment(line: string): boolean {
    const [, name, operator, value = ""] = ASSIGNMENT.exec(line) ?? [];
    if (!name) return false;
    const earlier = operator === "+" ? (this.#variables.get(name) ?? "") : "";
    this.#variables.set(name, `${earlier} ${value.trim()}`.trim().slice(0, MAX_VALUE_LENGTH));
    return true;
  }

  /** Gives the rule's recipe, for the lines under it to join. */
  #readRule(line: string): string[] | null {
    const [, targets, prerequisites = "", inline] = RULE.exec(line) ?? [];
    if (!targets) return null;
    const rule = { prerequisites: this.#wordsIn(prerequisites), recipe: inline ? [inline] : [] };
    for (const target of this.#wordsIn(targets)) this.#rules.getOrInsert(target, []).push(rule);
    return rule.recipe;
  }
}

/** The recipes that the test command reaches in the Makefile at a path, in the order that they are found. */
export function reachedRecipes(path: string, text: string, testCommand: string): string {
  const reached = new Set(goalsIn(testCommand, path));
  if (reached.size === 0) return "";
  const makefile = new Makefile(text);
  const recipes: string[][] = [];
  for (const goal of reached) {
    const { prerequisites, recipe } = makefile.visit(goal);
    recipes.push(recipe.filter((line) => !BUILD_STEP.test(line) && !line.startsWith("#")));
    for (const next of [...prerequisites, ...goalsIn(recipe.join("\n"), path, folderOf(path))]) reached.add(next);
  }
  return recipes.flat().join("\n");
}
