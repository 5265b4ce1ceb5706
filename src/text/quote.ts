/** The start of some text, quoted on one line. */
export const quote = (text: string, length = 60) =>
  JSON.stringify(text.length > length ? `${text.slice(0, length)}…` : text);
