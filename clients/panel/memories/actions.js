// What can be done to one memory or to many. Each says what it did.

import { call } from "../daemon.js";
import { t } from "../language.js";
import { h } from "../ui/dom.js";
import { ask, toast } from "../ui/feedback.js";
import { number, term } from "../words.js";
import { chooseOwner } from "./moving.js";

/** @param {string[]} ids @param {object} changes @param {string} what @param {() => unknown} [undo] */
export async function update(ids, changes, what, undo) {
  await call("memory.update_many", { ids, ...changes });
  report(ids.length, what, undo);
}

/** @param {string[]} ids @param {string} group */
export function moveToGroup(ids, group) {
  return update(ids, { group }, t(`Moved to ${group}`, `已移入「${group}」`));
}

/** @param {string[]} ids @param {string} tag */
export function addTag(ids, tag) {
  return update(ids, { add_tags: [tag] }, t(`Tagged ${tag}`, `已加上标签「${tag}」`));
}

/** @param {string[]} ids @param {string} scope */
export async function moveToScope(ids, scope) {
  const owner = await chooseOwner(scope);
  if (!owner) return;
  const to = scope === "global" ? {} : { to_project: owner.project, to_session: owner.session };
  await update(ids, { scope, ...to }, t(`Scope is now ${term(scope)}`, `范围已改为「${term(scope)}」`));
}

/** @param {string[]} ids @param {boolean} hidden @returns {Promise<void>} */
export function hide(ids, hidden) {
  const what = hidden ? t("Hidden", "已隐藏") : t("Shown again", "已取消隐藏");
  return update(ids, { hidden }, what, () => hide(ids, !hidden));
}

/** @param {string[]} ids */
export async function forget(ids) {
  await each("memory.forget", ids);
  report(ids.length, t("Forgotten", "已遗忘"), () => restore(ids));
}

/** @param {string[]} ids */
export async function restore(ids) {
  await each("memory.restore", ids);
  report(ids.length, t("Restored", "已恢复"));
}

/** @param {string[]} ids */
export async function remove(ids) {
  // A restored memory is active, which for one that was archived would be more than an undoing.
  const reversible = (await each("memory.get", ids)).every(({ state }) => state === "active");
  const spared = (await each("memory.delete", ids)).filter(({ action }) => action === "archived").length;
  const note = t(` (${spared} about you: only archived)`, `（${spared} 条关于你本人，仅归档）`);
  report(
    ids.length,
    t("Deleted", "已删除") + (spared ? note : ""),
    reversible ? () => restore(ids) : undefined,
  );
}

/** Resolves to whether it was erased. @param {string} id */
export async function erase(id) {
  /** @type {{kind: string, id: string, excerpt: string}[]} */
  let traces = [];
  const accept = t("Erase for good", "永久抹除");
  const erased = await ask(
    t("Erase this memory?", "抹除这条记忆？"),
    t("It and its history are destroyed. This cannot be undone.", "它和它的历史都将被销毁，且无法撤销。"),
    { accept, danger: true, action: async () => ({ traces } = await call("memory.erase", { id })) },
  );
  // Erasing a trace may name more.
  while (traces.length) {
    const rows = traces.map((trace) =>
      h("div", null, h("small", null, traceKind(trace.kind)), h("p", null, trace.excerpt || trace.id)),
    );
    const action = async () => ({ traces } = await call("trace.erase", { traces }));
    const title = t("These may still hold it. Erase them too?", "以下内容可能仍含有它。一并抹除？");
    if (!(await ask(title, h(".list", null, rows), { accept, danger: true, action }))) break;
  }
  if (erased) toast(t("Erased", "已抹除"));
  return erased;
}

/** @param {string} kind */
function traceKind(kind) {
  /** @type {Record<string, string>} */
  const names = {
    backup: t("Backup", "备份"),
    message: t("Message", "消息"),
    draft: t("Draft", "草稿"),
    memory: t("Memory", "记忆"),
  };
  return names[kind] ?? term(kind);
}

/** @param {string} method @param {string[]} ids */
async function each(method, ids) {
  const results = [];
  for (const id of ids) results.push(await call(method, { id }));
  return results;
}

/** @param {number} count @param {string} what @param {() => unknown} [undo] */
function report(count, what, undo) {
  const many = t(`${what}: ${number(count)} memories`, `${what}：${number(count)} 条记忆`);
  toast(count === 1 ? what : many, { undo });
}
