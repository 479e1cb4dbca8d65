// Asking where something is to go.

import { call } from "../daemon.js";
import { t } from "../language.js";
import { chosenProject, place, projectChoices } from "../place.js";
import { field, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { ask } from "../ui/feedback.js";
import { relative } from "../words.js";

/** @typedef {{project?: string, session?: string}} Owner */

/**
 * The project or session that `scope` is to mean. Undefined if the reader cancels.
 * @param {string} scope
 * @returns {Promise<Owner | undefined>}
 */
export async function chooseOwner(scope) {
  if (scope === "session") {
    /** @type {{id: string, title: string, seen_at: string}[]} */
    const known = (await call("session.list", place())).sessions;
    if (!known.length) throw new Error(t("There are no conversations yet.", "还没有任何会话。"));
    const session = await choose(
      t("Which conversation?", "哪个会话？"),
      known.map(({ id, title, seen_at }) => [id, `${title || id} · ${relative(seen_at)}`]),
    );
    return session ? { session } : undefined;
  }
  const project = chosenProject() || (scope === "project" && (await chooseProject()));
  if (project) return { project };
  return scope === "global" ? {} : undefined;
}

export function chooseProject() {
  const choices = projectChoices();
  if (!choices.length) {
    throw new Error(
      t(
        "There are no projects yet. One appears when an agent works in its folder.",
        "还没有项目。智能体在某个目录里工作后，项目就会出现。",
      ),
    );
  }
  return choices.length === 1 ? choices[0]?.[0] : choose(t("Which project?", "哪个项目？"), choices);
}

/** @param {string} question @param {[string, string][]} choices @returns {Promise<string | undefined>} */
export async function choose(question, choices) {
  const control = select(question, [["", t("Choose…", "请选择…")], ...choices], "");
  control.required = true;
  return (await ask(question, control)) ? control.value : undefined;
}

/**
 * A text field that suggests the groups or the tags in use.
 * @param {"group" | "tag"} sort
 * @param {Record<string, unknown>} props
 * @returns {Promise<[HTMLInputElement, HTMLElement]>} The field, and its list, which must be on the page too.
 */
export async function suggesting(sort, props) {
  const reply = await call(`${sort}.list`, place());
  /** @type {{name?: string, tag?: string, system?: boolean}[]} */
  const known = (reply.groups ?? reply.tags).slice(0, 200);
  const options = known.map((each) => !each.system && h("option", { value: each.name ?? each.tag }));
  const id = `known-${sort}s`;
  return [h("input", { list: id, autocomplete: "off", ...props }), h("datalist", { id }, options)];
}

/** @param {"group" | "tag"} sort @param {string} title @param {(name: string) => unknown} action */
export async function askName(sort, title, action) {
  const [input, list] = await suggesting(sort, { required: true });
  const label = sort === "group" ? t("Group", "记忆组") : t("Tag", "标签");
  const hint = t("Pick one, or type a new name.", "选择已有的，或输入新名称。");
  return ask(title, field(label, [input, list], hint), { action: () => action(input.value.trim()) });
}
