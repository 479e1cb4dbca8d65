// Long lists, a page at a time.

import { t } from "../language.js";
import { number } from "../words.js";
import { button } from "./controls.js";
import { h } from "./dom.js";

/** A place in a list, which outlives a redraw. */
export class Pager {
  offset = 0;

  /** @param {string} key Tells its buttons from another pager's. @param {number} size */
  constructor(key, size) {
    this.key = key;
    this.size = size;
  }

  /**
   * The page's items, and its buttons unless it is the only page. A page that has emptied gives way to the one before.
   * @param {(page: {limit: number, offset: number}) => Promise<{items: any[], total?: number}>} fetch
   * @param {() => unknown} redraw
   * @returns {Promise<{items: any[], buttons: HTMLElement | false}>}
   */
  async load(fetch, redraw) {
    const { size, offset } = this;
    // One more than is shown tells whether a next page exists.
    const { items, total } = await fetch({ limit: size + 1, offset });
    if (items.length === 0 && offset > 0) {
      this.offset = Math.max(Math.min(offset - size, (Math.ceil((total ?? offset) / size) - 1) * size), 0);
      return this.load(fetch, redraw);
    }
    const more = items.length > size;
    const range = `${number(offset + 1)}–${number(offset + Math.min(items.length, size))}`;
    /** @param {string} label @param {"back" | "next"} icon @param {number} to @param {boolean} disabled */
    const step = (label, icon, to, disabled) => {
      const turn = () => {
        this.offset = to;
        return redraw();
      };
      return button(label, turn, { icon, bare: true, disabled, key: `${this.key}:${icon}` });
    };
    const buttons = h(
      ".row.end",
      null,
      h("small", null, total ? `${range} / ${number(total)}` : range),
      step(t("Previous page", "上一页"), "back", offset - size, offset === 0),
      step(t("Next page", "下一页"), "next", offset + size, !more),
    );
    return { items: items.slice(0, size), buttons: (more || offset > 0) && buttons };
  }

  /** As `load`, for a list that is at hand. @param {any[]} all @param {() => unknown} redraw */
  through(all, redraw) {
    const fetch = async (/** @type {{limit: number, offset: number}} */ { limit, offset }) => ({
      items: all.slice(offset, offset + limit),
      total: all.length,
    });
    return this.load(fetch, redraw);
  }
}
