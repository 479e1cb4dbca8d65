// The page that is shown in place of the panel until the token has been given.

import { followTheme } from "./theme.js";

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const refused = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));
// dsh shows the page in several frames, and one sign-in serves them all.
const others = new BroadcastChannel("memoryd.signed-in");

followTheme();
// The chips above dsh's input have no room for a form.
document.body.inert = frameElement?.hasAttribute("data-fit") ?? false;
document.body.dataset.host = location.pathname === "/" ? "alone" : "dsh";
refused.hidden = !new URLSearchParams(location.search).has("token");
others.onmessage = () => location.reload();
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = String(new FormData(form).get("token"))
    .trim()
    .replace(/^.*token=/, "");
  const response = await fetch(`./?${new URLSearchParams({ token })}`).catch(() => undefined);
  refused.hidden = response?.ok ?? false;
  if (!response?.ok) return;
  others.postMessage(null);
  location.reload();
});
// Not sooner: the browser would send the form by itself, and the other frames would never hear of it.
form.querySelector("input")?.removeAttribute("disabled");
// Another frame may have signed in before this one was listening.
if ((await fetch("./", { method: "HEAD" }).catch(() => undefined))?.ok) location.reload();
