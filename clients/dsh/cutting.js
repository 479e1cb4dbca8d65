// Keeping an event within what a spool file may hold. The daemon does the finer cutting, and adds up the marks.

const MAX_FILE_BYTES = 64 * 1024 * 1024;
// JSON may take six bytes for a character, and half of the file is left for what is not text.
const ROOM_CHARS = MAX_FILE_BYTES / 12;
const SHORTEST_CUT_CHARS = 1000;
// Lines that the cut passes through go too, since the end of a secret cannot be recognised alone.
const LINE_CHARS = 200;

/**
 * @param {string} topic
 * @param {Record<string, any>} event
 */
export function encoded(topic, event) {
  const whole = `${topic} ${JSON.stringify(event)}`;
  if (Buffer.byteLength(whole) <= MAX_FILE_BYTES) return whole;
  const most = Math.max(ROOM_CHARS / (event.messages?.length ?? 1), SHORTEST_CUT_CHARS);
  /** @type {(key: string, value: unknown) => unknown} */
  const shorten = (key, value) => (key === "text" && typeof value === "string" ? cut(value, most) : value);
  return `${topic} ${JSON.stringify(event, shorten)}`;
}

/**
 * @param {string} text
 * @param {number} most
 */
function cut(text, most) {
  if (text.length <= most) return text;
  const kept = Math.floor(most / 2);
  const head = text.slice(0, Math.max(text.lastIndexOf("\n", kept), kept - LINE_CHARS));
  const end = text.slice(-kept);
  const tail = end.slice(Math.min(end.indexOf("\n") + 1 || LINE_CHARS, LINE_CHARS));
  let gone = 0;
  for (const _ of text.slice(head.length, -tail.length)) gone++;
  return `${head}\n[… ${gone.toLocaleString("en-US")} characters cut …]\n${tail}`;
}
