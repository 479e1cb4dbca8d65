// The page that is shown in place of the panel until the token has been given.

import { followTheme } from "./theme.js";
import { signIn } from "./token.js";

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const refused = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));
const unreachable = /** @type {HTMLElement} */ (document.querySelector("#unreachable"));
const query = new URLSearchParams(location.search);

function leave() {
  query.delete("refused");
  location.replace(`./${query.size ? `?${query}` : ""}${location.hash}`);
}

async function leaveIfSignedIn() {
  if (await signIn()) leave();
}

followTheme();
// The chips above dsh's input have no room for a form.
document.body.inert = frameElement?.hasAttribute("data-fit") ?? false;
document.body.dataset.host = location.pathname === "/sign-in.html" ? "alone" : "dsh";
refused.hidden = !query.has("refused");
// dsh shows the page in several frames, and one sign-in serves them all.
addEventListener("storage", leaveIfSignedIn);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = String(new FormData(form).get("token"))
    .trim()
    .replace(/^.*token=/, "");
  const accepted = await signIn(token);
  if (accepted) return leave();
  refused.hidden = accepted !== false;
  unreachable.hidden = accepted === false;
});
// Not sooner: the browser would send the form by itself, and the other frames would never hear of it.
form.querySelector("input")?.removeAttribute("disabled");
// Another frame may have signed in before this one was listening.
await leaveIfSignedIn();
