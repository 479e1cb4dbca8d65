// What the board is narrowed to. It lives in the address.

import { call } from "../../daemon.js";
import { place } from "../../place.js";
import { remember } from "../../route.js";

const NARROWING = ["q", "scope", "kind", "core", "tag", "untagged", "group", "show", "as_of"];

/** The chosen project with all its conversations' memories. */
export function shelf() {
  return { ...place(), every_session: true };
}

export class Filters {
  /** @param {URLSearchParams} query @param {() => unknown} changed */
  constructor(query, changed) {
    this.query = query;
    this.changed = changed;
  }

  /** @param {string} name */
  get(name) {
    return this.query.get(name) ?? "";
  }

  /** An empty value removes the filter. @param {string} name @param {string} value */
  set(name, value) {
    if (value) this.query.set(name, value);
    else this.query.delete(name);
    return this.apply(name === "page");
  }

  /** @param {string} name @param {string} value */
  toggle(name, value) {
    return this.set(name, this.get(name) === value ? "" : value);
  }

  /** @param {string} tag */
  toggleTag(tag) {
    if (this.query.has("tag", tag)) this.query.delete("tag", tag);
    else this.query.append("tag", tag);
    return this.apply();
  }

  clear() {
    for (const name of NARROWING) this.query.delete(name);
    return this.apply();
  }

  apply(keepPage = false) {
    if (!keepPage) this.query.delete("page");
    remember(this.query);
    return this.changed();
  }

  get narrowed() {
    return NARROWING.some((name) => this.query.has(name));
  }

  get tags() {
    return this.query.getAll("tag");
  }

  get grouping() {
    return this.get("by") || "group";
  }

  get page() {
    return Math.max(Number.parseInt(this.get("page"), 10) || 0, 0);
  }

  /** @param {{limit: number, offset?: number} & Record<string, unknown>} more @returns {Promise<{hits: any[], matched: string[], partial?: boolean, archived_matches?: number, tally?: any}>} */
  async find(more) {
    const show = this.get("show");
    if (show === "deleted") {
      const { snapshots, total } = await call("memory.list_deleted", {
        ...shelf(),
        limit: more.limit,
        offset: more.offset,
      });
      const hits = snapshots.map((/** @type {any} */ { memory }) => ({ ...memory, deleted: true }));
      return { hits, matched: [], tally: { total, tags: {} } };
    }
    return call("recall", {
      ...shelf(),
      as_of: this.get("as_of") || undefined,
      sources: ["memories", "episodes"],
      touch: false,
      excerpts: true,
      query: this.get("q") || undefined,
      own_scope: this.get("scope") || undefined,
      kind: this.get("kind") || undefined,
      group: this.get("group") || undefined,
      pin: this.get("core") ? "core" : undefined,
      tags: this.tags,
      untagged: this.get("untagged") ? true : undefined,
      ...(show === "hidden" && { hidden: true, include_archived: true }),
      ...(show === "archived" && { state: "archived" }),
      ...more,
    });
  }
}
