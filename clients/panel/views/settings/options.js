// The form of all settings: the common ones, then a section for each table, with a search.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { sentence } from "../../sentences.js";
import { coded } from "../../ui/coded.js";
import { badge, empty, warning } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { live } from "../../ui/live.js";
import { matches, meaningOf, sectionOf, titleOf } from "./described.js";
import { openInEditor } from "./opening.js";
import { isChanged, settingRow } from "./row.js";

/** @typedef {import("./described.js").Setting} Setting */
/** @typedef {import("./described.js").Section} Section */

/** @param {string} wanted The first search. */
export function options(wanted) {
  const label = t("Search settings", "搜索设置");
  const oninput = () => form?.filter(search.value.trim());
  const search = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: wanted,
    oninput,
  });
  const body = h(".stack");
  /** @type {ReturnType<typeof build> | undefined} */
  let form;
  // The form is drawn once and then told the values, because a redraw would lose what is being typed.
  const follower = live(["settings.changed"], async () => {
    const [{ settings, sections }, { models }, { problems, notes }] = await Promise.all([
      call("settings.describe"),
      call("model.list").catch(() => ({ models: [] })),
      call("status"),
    ]);
    if (!form) {
      form = build(settings, sections);
      put(body, form.parts);
      oninput();
    }
    form.follow(settings, models);
    return [...problems, ...notes]
      .filter((/** @type {string} */ problem) => /config\.toml|^The chosen model/.test(problem))
      .map((/** @type {string} */ problem) => warning(coded(sentence(problem))));
  });
  const tools = h(
    ".row",
    null,
    h("label.search.grow", null, icon("search"), search),
    openInEditor("config", "config.toml"),
  );
  return h(".stack", null, tools, follower, body);
}

/** @param {Setting[]} settings @param {Section[]} sections */
function build(settings, sections) {
  const within = (/** @type {Section} */ section) =>
    settings.filter((each) => sectionOf(each) === section.key);
  const common = sections
    .flatMap(within)
    .filter((each) => each.common)
    .map(settingRow);
  const folds = sections.map((section) => fold(section, within(section)));
  const title = t("Common", "常用");
  const first = h(
    "section.card",
    { "aria-label": title },
    h("h2", null, title),
    h(
      ".list",
      null,
      common.map((row) => row.element),
    ),
  );
  const rest = h("h2.settings-rest", null, t("All settings", "全部设置"));
  const nothing = empty(
    "search",
    t("No setting matches", "没有匹配的设置"),
    t(
      "Try another word, in English or Chinese, or a key such as recall.limit.",
      "换一个中文或英文的词，或输入键名，如 recall.limit。",
    ),
  );
  return {
    parts: [
      first,
      rest,
      h(
        ".folds",
        null,
        folds.map((each) => each.element),
      ),
      nothing,
    ],
    /** @param {string} search */
    filter(search) {
      const isKey = search.includes(".") && settings.some(({ key }) => key === search);
      const found = folds.filter((each) => each.filter(search, isKey));
      first.hidden = rest.hidden = Boolean(search);
      nothing.hidden = found.length > 0;
    },
    /** @param {Setting[]} latest @param {import("./described.js").Model[]} models */
    follow(latest, models) {
      for (const part of [...common, ...folds]) part.follow(latest, models);
    },
  };
}

/** @param {Section} section @param {Setting[]} settings */
function fold(section, settings) {
  const rows = settings.map(settingRow);
  const changes = h("span");
  const words = h(
    "span.grow",
    null,
    h("strong", null, titleOf(section)),
    h("small", null, meaningOf(section)),
  );
  const summary = h("summary", null, icon("next"), words, changes);
  const element = h(
    "details",
    null,
    summary,
    h(
      ".list",
      null,
      rows.map((row) => row.element),
    ),
  );
  return {
    element,
    /** Returns whether anything is left. @param {string} search @param {boolean} isKey */
    filter(search, isKey) {
      const name = { ...section, description: "", description_zh: "" };
      for (const { element, setting } of rows)
        element.hidden = isKey ? setting.key !== search : !matches([setting, name], search);
      element.hidden = rows.every((row) => row.element.hidden);
      element.open = Boolean(search);
      return !element.hidden;
    },
    /** @param {Setting[]} latest @param {import("./described.js").Model[]} models */
    follow(latest, models) {
      for (const row of rows) row.follow(latest, models);
      const count = latest.filter((each) => sectionOf(each) === section.key && isChanged(each)).length;
      put(changes, count > 0 && badge(t(`${count} changed`, `${count} 项已改`), "accent"));
    },
  };
}
