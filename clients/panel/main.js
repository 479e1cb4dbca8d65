// The frame around the views, and which of them an address shows.

import { connection } from "./connection.js";
import { announce, call, listen, notices } from "./daemon.js";
import { chooseLanguage, switchLanguage, t } from "./language.js";
import { chooseProject, chosenProject, loadProjects, projectChoices } from "./place.js";
import { current, href } from "./route.js";
import { embedded, followTheme, switchTheme } from "./theme.js";
import { enter } from "./token.js";
import { badge, button, select } from "./ui/controls.js";
import { h, put } from "./ui/dom.js";
import { toasts } from "./ui/feedback.js";
import { icon } from "./ui/icons.js";
import { live } from "./ui/live.js";
import { showInPlace } from "./ui/scroll.js";
import { activity } from "./views/activity/index.js";
import { board } from "./views/board/index.js";
import { detail } from "./views/detail/index.js";
import { home } from "./views/home/index.js";
import { chips, knowledge } from "./views/knowledge/index.js";
import { review } from "./views/review/index.js";
import { settings } from "./views/settings/index.js";
import { timeline } from "./views/timeline/index.js";
import { chooseZone } from "./words.js";

/** @type {Record<string, (route: import("./route.js").Route) => import("./ui/dom.js").Child>} */
const VIEWS = {
  home,
  board,
  memory: detail,
  new: detail,
  knowledge,
  chips,
  timeline,
  review,
  activity,
  settings,
};
const bare = new URLSearchParams(location.search).has("bare");
const main = h("main", { tabindex: -1 });
const links = h("nav");

function show() {
  const route = current();
  put(
    main,
    route.view !== "chips" && trouble,
    ((Object.hasOwn(VIEWS, route.view) && VIEWS[route.view]) || home)(route),
  );
  main.dataset.view = route.view;
  /** @type {[import("./ui/icons.js").Icon, string][]} */
  const pages = [
    ["home", t("Overview", "概览")],
    ["board", t("Board", "看板")],
    ["knowledge", t("Knowledge", "知识")],
    ["timeline", t("Timeline", "时间线")],
    ["review", t("Review", "待审")],
    ["activity", t("Activity", "活动")],
    ["settings", t("Settings", "设置")],
  ];
  const here = ["memory", "new"].includes(route.view) ? "board" : route.view;
  const link = (/** @type {(typeof pages)[0]} */ [view, label]) =>
    h("a", { href: href(view), "aria-current": view === here ? "page" : null }, icon(view), label);
  put(links, pages.map(link));
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  if (event.isComposing || document.querySelector("dialog[open], :is(input, textarea, select):focus")) return;
  if (event.key === "Escape") main.querySelector(".leave")?.click();
  else if (event.key === "/") {
    event.preventDefault();
    main.querySelector("[type=search]")?.focus();
  }
}

function sidebar() {
  const picker = live(["memory.changed", "draft.changed", "session.changed", "disconnected"], async () => {
    const before = chosenProject();
    try {
      await loadProjects();
    } catch {
      return badge(t("Offline", "已离线"), "danger");
    }
    // It was erased, or linked into another.
    if (before !== chosenProject()) show();
    return select(
      t("Project", "项目"),
      [["", t("All projects", "所有项目")], ...projectChoices()],
      chosenProject(),
      (id) => {
        chooseProject(id);
        show();
      },
    );
  });
  const switches = [
    button(t("中文", "English"), switchLanguage, { look: "quiet" }),
    !embedded &&
      button(t("Light or dark", "切换明暗"), switchTheme, { look: "quiet", icon: "theme", bare: true }),
  ];
  const brand = h(".brand", null, h("img", { src: "icon.svg", alt: "" }), "memoryd");
  return h("aside.sidebar", null, brand, picker, links, h(".switches", null, switches));
}

async function loadZone() {
  return chooseZone((await call("clock.get")).timezone);
}

followTheme();
await enter();
// If these fail, so will the view, which then says why.
const [known] = await Promise.allSettled([call("settings.get"), loadProjects(), loadZone()]);
chooseLanguage(known.status === "fulfilled" ? known.value.language : "auto");
const trouble = connection();
document.body.classList.toggle("bare", bare);
put(document.body, !bare && sidebar(), main, toasts);
addEventListener("hashchange", ({ oldURL }) => {
  showInPlace(oldURL, show);
  if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
});
addEventListener("keydown", shortcut);
notices.addEventListener("notice", async (event) => {
  if (!["settings.changed", "connected"].includes(/** @type {CustomEvent} */ (event).detail)) return;
  if (await loadZone().catch(() => false)) announce("changed");
});
show();
listen();
const frame = /** @type {HTMLElement | null} */ (frameElement);
if (frame?.hasAttribute("data-fit")) {
  new ResizeObserver(() => frame.style.setProperty("height", `${document.body.offsetHeight}px`)).observe(
    document.body,
  );
}
