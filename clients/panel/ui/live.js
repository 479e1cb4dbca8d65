// A part of the page that follows the daemon.

import { notices } from "../daemon.js";
import { t } from "../language.js";
import { complaint } from "../sentences.js";
import { coded } from "./coded.js";
import { button, empty } from "./controls.js";
import { h, put } from "./dom.js";
import { isDragging } from "./drag.js";

const SETTLE_MS = 400;
const TYPED_IN = "textarea, input:not([type=checkbox], [type=radio], [type=file])";
// Within `:is`, which a browser that lacks `:open` passes over.
const OPEN_LIST = ":is(select:open)";

/** @type {Node | null} */
let pressed = null;
addEventListener("pointerdown", ({ button, target }) => {
  // A menu that opens keeps the release to itself.
  pressed = button === 0 && target instanceof Element && !target.closest("select") ? target : null;
});
for (const release of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(release, () => {
    pressed = null;
  });
}

/**
 * Shows what `draw` returns, and again after a notice of one of `topics`, a `change`, or a call of its
 * `redraw()`. A notice waits for a drawing under way, and while the reader types in it, chooses or drags.
 * @param {string[]} topics
 * @param {() => Promise<import("./dom.js").Child>} draw
 * @param {{once?: boolean}} [options] `once` is for a form, which a second drawing would empty.
 * @returns {HTMLElement & {redraw: () => Promise<void>}}
 */
export function live(topics, draw, { once } = {}) {
  const element = h(".live", { "aria-busy": true });
  let latest = 0;
  // Only the latest drawing is shown, so steady notices would keep a slow one from ever appearing.
  let drawing = false;
  // Whether the reader opened or closed something during a drawing, which would show it as it was.
  let folded = false;
  const noteFold = (/** @type {any} */ { target }) => {
    folded ||= Boolean(target.closest("summary, [aria-expanded]"));
  };
  element.addEventListener("click", noteFold, { capture: true });
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  /** @returns {Promise<void>} */
  const redraw = async () => {
    const mine = ++latest;
    [drawing, folded] = [true, false];
    const content = await draw().catch((error) => failure(error, redraw));
    if (mine !== latest) return;
    drawing = false;
    if (folded) return redraw();
    // Replacing what is under a pressed pointer would lose the click, the drag or the open list.
    if (element.contains(pressed) || isDragging() || element.querySelector(OPEN_LIST)) return soon();
    const focused = document.activeElement;
    const key = element.contains(focused) && focused instanceof HTMLElement && focused.dataset.key;
    const keyed = () => /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[data-key]")]);
    const position = key ? keyed().indexOf(focused) : -1;
    put(element, content);
    element.ariaBusy = null;
    if (!key) return;
    // If it is gone, the keyboard goes on from what took its place.
    const now = keyed();
    (now.find((each) => each.dataset.key === key) ?? now[position] ?? now.at(-1))?.focus({
      preventScroll: true,
    });
  };
  const soon = () => {
    if (timer) return;
    timer = setTimeout(() => {
      timer = undefined;
      if (drawing || isDragging() || element.querySelector(`:is(${TYPED_IN}):focus, ${OPEN_LIST}`)) soon();
      else if (element.isConnected) void redraw();
    }, SETTLE_MS);
  };
  const hear = (/** @type {Event} */ event) => {
    const topic = /** @type {CustomEvent} */ (event).detail;
    if (!element.isConnected && !element.ariaBusy) notices.removeEventListener("notice", hear);
    else if (topic === "changed") void redraw();
    else if (topic === "connected" || topics.includes(topic)) soon();
  };
  if (!once) notices.addEventListener("notice", hear);
  void redraw();
  return Object.assign(element, { redraw });
}

/** @param {any} error @param {() => unknown} retry */
function failure(error, retry) {
  // Anything else is a fault of this page, which the console should have too.
  if (!error.type) reportError(error);
  const titles = /** @type {Record<string, string>} */ ({
    offline: t("Memory is offline", "记忆服务已离线"),
    not_found: t("Not found", "没有找到"),
  });
  const title = titles[error.type] ?? t("This could not be loaded", "加载失败");
  return empty("warning", title, coded(complaint(error)), button(t("Try again", "重试"), retry));
}
