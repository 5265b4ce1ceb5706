const words = (text) => text.trim().split(/\s+/);

const NOUNS = words(`
  account address agent amount anchor archive balance batch branch bucket buffer bundle cache cart channel chunk client
  column comment config context cursor customer deadline delay depth device digest document draft edge entry event
  factor field filter folder format frame graph group handle header height index invoice item job label layer layout
  ledger length level limit link locale margin member message metric mode node offset option order owner packet page
  parent parser path payload period phase policy port price profile query queue quota range record region reply report
  request route row schema scope segment sender session shape signal size slot source span stage status stream summary
  table target ticket timer title topic total unit update user value vendor version weight width window worker zone`);
const VERBS = words(`
  add apply build check choose clamp close collect compare convert count create decode describe encode expand fetch find
  flush group join load mark measure merge move open parse pick publish read render reset resolve save scan send sort
  split start store trim visit wrap write`);
const LINKS = words("after before for from into of until when with without");

/** A linear congruential generator, so that one seed gives every engine the same text. */
function randomBelow(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** Text that reads like JavaScript and compresses about as well, of exactly that many bytes. */
export function sourceText(seed, bytes) {
  const below = randomBelow(seed);
  const pick = (list) => list[below(list.length)];
  const noun = () => pick(NOUNS);
  const compound = (first, second = noun()) => first + second[0].toUpperCase() + second.slice(1);
  const action = () => compound(pick(VERBS));
  const sentence = () => `${pick(VERBS)} the ${noun()} ${pick(LINKS)} each ${noun()} ${noun()}`;
  const statements = [
    (a, b) => `const ${compound(noun())} = await ${action()}(${a}, { ${noun()}: ${b}.${noun()} });`,
    (a, b) => `if (${a}.${noun()} > ${below(5000)}) return ${action()}(${b});`,
    (a) => `if (!${a}) throw new Error("Cannot ${sentence()}.");`,
    (a, b) => `for (const ${noun()} of ${a}.${noun()}) {\n    ${b}.${action()}(${noun()}, ${below(100)});\n  }`,
    (a, b) => `${a}.${compound(noun())} ??= ${b}.map((each) => each.${noun()}).filter(${action()});`,
    (a) => `${a}[${below(64)}] = (${noun()} * ${below(1000) / 100} - ${noun()}.${noun()}) % ${below(65536)};`,
    (_, b) => `${action()}(${b}, "${noun()}-${noun()}", 0x${below(2 ** 24).toString(16)}, [${noun()}, ${noun()}]);`,
    (a) => `let ${noun()} = ${a}?.${noun()} ? ${noun().toUpperCase()}_${noun().toUpperCase()} : ${below(900)};`,
    () => `// We ${sentence()}.`,
  ];
  const parts = [];
  for (let length = 0; length < bytes; length += parts.at(-1).length) {
    const [a, b] = [noun(), compound(noun())];
    const body = Array.from({ length: 3 + below(8) }, () => `  ${pick(statements)(a, b)}\n`).join("");
    parts.push(`export async function ${action()}(${a}, ${b}) {\n${body}  return ${a};\n}\n\n`);
  }
  return `${parts.join("").slice(0, bytes - 2)};\n`;
}

const FILES_PER_FOLDER = 50;

/** That many source files by path. Their paths depend on the count alone. */
export const sourceFiles = (seed, count, bytes, root = "src") =>
  Object.fromEntries(sourcePaths(count, root).map((path, index) => [path, sourceText(seed * count + index, bytes)]));

export const sourcePaths = (count, root = "src") =>
  Array.from({ length: count }, (_, index) => `${root}/part${Math.floor(index / FILES_PER_FOLDER)}/module${index}.js`);
