// The ticked tiles, and the bar that acts on them all.

import { t } from "../../language.js";
import * as actions from "../../memories/actions.js";
import { askName, choose } from "../../memories/moving.js";
import { go } from "../../route.js";
import { button, field, select } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { ask, change } from "../../ui/feedback.js";
import { SCOPES, termed } from "../../words.js";

export class Selection {
  /** @type {Set<string>} */
  #ids = new Set();
  /** @type {HTMLElement} */
  bar = h(".bulk.row", { role: "toolbar", "aria-label": t("Selected memories", "已选记忆") });

  /** @param {import("./filters.js").Filters} filters */
  constructor(filters) {
    this.filters = filters;
  }

  get ids() {
    return [...this.#ids];
  }

  /** @param {string} id */
  has(id) {
    return this.#ids.has(id);
  }

  /** @param {any} hit */
  box(hit) {
    const onchange = () => this.#tick([hit.id], box.checked);
    const name = hit.title || hit.text.slice(0, 40);
    const box = h("input.tick", {
      type: "checkbox",
      "aria-label": t(`Select ${name}`, `选择 ${name}`),
      value: hit.id,
      key: `tick:${hit.id}`,
      checked: this.has(hit.id),
      onchange,
    });
    return box;
  }

  clear() {
    this.#tick(this.ids, false);
  }

  /** Nothing is acted on that is not on the screen. */
  keepToShown() {
    const shown = new Set(boxes().map((box) => box.value));
    const gone = this.ids.filter((id) => !shown.has(id));
    if (gone.length > 0) this.#tick(gone, false);
  }

  /** @param {string[]} ids @param {boolean} on */
  #tick(ids, on) {
    for (const id of ids) on ? this.#ids.add(id) : this.#ids.delete(id);
    // By tag, one memory may have several tiles.
    for (const box of boxes()) box.checked = this.has(box.value);
    // The bar is drawn anew or goes, and the keyboard's place would go with it.
    if (this.bar.contains(document.activeElement)) {
      boxes()
        .find((box) => ids.includes(box.value))
        ?.focus({ preventScroll: true });
    }
    put(this.bar, this.#ids.size > 0 && this.#controls());
  }

  #controls() {
    const { ids } = this;
    /** @param {() => unknown} action */
    const andClear = (action) => async () => {
      await action();
      this.clear();
    };
    /** @type {Record<string, () => unknown>} */
    const edits = {
      [t("Move to group…", "移到记忆组…")]: () =>
        askName("group", t("Move to group", "移到记忆组"), (name) => actions.moveToGroup(ids, name)),
      [t("Change scope…", "更改范围…")]: async () => {
        const scope = await choose(t("Change scope", "更改范围"), termed(SCOPES));
        if (scope) await actions.moveToScope(ids, scope);
      },
      [t("Add tag…", "添加标签…")]: () =>
        askName("tag", t("Add tag", "添加标签"), (tag) => actions.addTag(ids, tag)),
      [t("Remove tag…", "移除标签…")]: () =>
        askName("tag", t("Remove tag", "移除标签"), (tag) =>
          actions.update(ids, { remove_tags: [tag] }, t("Tag removed", "已移除标签")),
        ),
      [t("Set priority…", "设置优先级…")]: () => askPriority(ids),
      [t("Pin to core", "设为常驻")]: () => actions.update(ids, { pin: "core" }, t("Pinned", "已设为常驻")),
      [t("Unpin", "取消常驻")]: () => actions.update(ids, { pin: "none" }, t("Unpinned", "已取消常驻")),
      [t("Curate…", "AI 整理…")]: () => go("activity", { curate: ids.join(",") }),
    };
    const label = t("Change…", "修改…");
    /** @type {[string, string][]} */
    const choices = Object.keys(edits).map((name) => [name, name]);
    const menu = select(label, [["", label], ...choices], "", (name) => {
      menu.value = "";
      return change(() => edits[name]?.());
    });
    /** @param {string} name @param {() => unknown} action @param {"danger"} [look] */
    const final = (name, action, look) => button(name, () => change(andClear(action)), { look });
    const all = () =>
      this.#tick(
        boxes().map((box) => box.value),
        true,
      );
    const show = this.filters.get("show");
    return [
      h("strong", null, t(`${ids.length} selected`, `已选 ${ids.length} 条`)),
      button(t("Select all shown", "全选本页"), all, { look: "quiet" }),
      show
        ? final(show === "hidden" ? t("Show", "取消隐藏") : t("Restore", "恢复"), () =>
            show === "hidden" ? actions.hide(ids, false) : actions.restore(ids),
          )
        : [
            menu,
            final(t("Hide", "隐藏"), () => actions.hide(ids, true)),
            final(t("Forget", "遗忘"), () => actions.forget(ids)),
          ],
      show !== "deleted" && final(t("Delete", "删除"), () => actions.remove(ids), "danger"),
      button(t("Clear selection", "取消选择"), () => this.clear(), {
        look: "quiet",
        icon: "close",
        bare: true,
      }),
    ].flat();
  }
}

function boxes() {
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(".tick")]);
}

/** @param {string[]} ids */
function askPriority(ids) {
  const input = h("input", { type: "number", min: 0, max: 100, value: 50, required: true });
  const action = () =>
    actions.update(ids, { priority: input.valueAsNumber }, t("Priority set", "已设置优先级"));
  return ask(t("Set priority", "设置优先级"), field(t("0 to 100", "0 到 100"), input), { action });
}
