import { minute, term } from "../words.js";
import { h } from "./dom.js";

/** One message of a conversation, exactly as it was said. @param {any} hit */
export function message(hit) {
  const speaker = h("strong", null, hit.name ?? term(hit.origin.by));
  return h(
    `.message.${hit.origin.by === "user" ? "by-user" : ""}`,
    null,
    h("small", null, speaker, " · ", minute(hit.at)),
    h("p.verbatim", null, hit.text),
  );
}
