/** Ends the process over something that the user must change, with no stack to read through. */
export function refuse(message) {
  console.error(message);
  process.exit(2);
}
