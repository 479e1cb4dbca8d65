// Writing and editing a memory. What was typed is never dropped, and never overwrites a change unseen.

import { announce, call, DaemonError } from "../../daemon.js";
import { t } from "../../language.js";
import { chooseOwner } from "../../memories/moving.js";
import { chosenProject } from "../../place.js";
import { back, href } from "../../route.js";
import { button, card, heading, warning } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { act, toast } from "../../ui/feedback.js";
import { live } from "../../ui/live.js";
import { differences } from "./fields.js";
import { form } from "./form.js";
import { previewOrSource } from "./text.js";

/** By id, for as long as the page is open. @type {Map<string, {base: any, typed: Record<string, any>}>} */
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

/** @param {any} [stored] Absent for a new memory. */
export async function editor(stored = {}) {
  const { id = "" } = stored;
  const { base = stored, typed: before = {} } = unsaved.get(id) ?? {};
  const { text, nodes, typed, changes } = await form(base, before);
  let seen = base;

  const oninput = () =>
    Object.keys(typed()).length ? unsaved.set(id, { base, typed: typed() }) : unsaved.delete(id);
  /** @param {string} address */
  const leaveFor = (address) => {
    unsaved.delete(id);
    location.replace(address);
  };
  const meanwhile =
    id &&
    live(["memory.changed"], async () => {
      const latest = await call("memory.get", { id });
      const accept = () => {
        seen = latest;
        announce("changed");
      };
      return (
        latest.version !== seen.version &&
        warning(
          h(
            "strong",
            null,
            t("This memory changed while you were editing it.", "在你编辑期间，这条记忆被修改了。"),
          ),
          differences(seen, latest),
          h(
            ".row",
            null,
            button(t("Keep my changes on top", "在此基础上保留我的修改"), accept),
            button(t("Drop my changes", "放弃我的修改"), () => leaveFor(href(`memory/${id}`))),
          ),
        )
      );
    });
  const save = async () => {
    const saved = await (id ? update(seen, changes()) : write(changes())).catch((error) => {
      if (!(error instanceof DaemonError && error.field === "if_version")) throw error;
      announce("changed");
      throw new Error(
        t("Not saved: it changed meanwhile. See the note above.", "未保存：它已被修改，请看上方提示。"),
      );
    });
    if (saved) leaveFor(href(`memory/${saved.id}`));
  };
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    submit.disabled = true;
    await act(save);
    submit.disabled = false;
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit.click();
  };
  const submit = h("button.button.primary", null, t("Save", "保存"));
  const cancel = button(t("Cancel", "取消"), () => leaveFor(id ? href(`memory/${id}`) : back()));
  const { title, text: _, tags, cues, ...rest } = nodes;
  const body = await previewOrSource(() => text.value, text, { source: true });
  requestAnimationFrame(() => text.focus());
  return h(
    "form.stack",
    { onsubmit, oninput, onkeydown },
    heading(id ? t("Edit memory", "编辑记忆") : t("New memory", "新建记忆"), null, cancel, submit),
    meanwhile,
    h(
      ".detail",
      null,
      card(null, title, body, tags, cues),
      card(null, h(".pairs", null, Object.values(rest))),
    ),
  );
}

/** @param {any} memory @param {Record<string, any>} changes */
async function update({ id, version }, changes) {
  const owner = changes.scope && changes.scope !== "global" ? await chooseOwner(changes.scope) : {};
  if (!owner) return null;
  const to = { to_project: owner.project, to_session: owner.session };
  return call("memory.update", { id, if_version: version, ...changes, ...to });
}

/** @param {Record<string, any>} changes */
async function write(changes) {
  if (!changes.text?.trim()) throw new Error(t("Write its text first.", "请先填写正文。"));
  const owner = changes.scope ? await chooseOwner(changes.scope) : { project: chosenProject() || undefined };
  if (!owner) return null;
  const written = await call("memory.write", { ...changes, ...owner });
  const notes = [
    written.action === "merged" && t("This was already remembered.", "已有相同的记忆。"),
    written.action === "updated" && t("It replaced the text that had this key.", "已覆盖同一个键的正文。"),
    written.masked && t("A secret in it was masked.", "其中的密钥已被遮蔽。"),
    !written.fits && t("The prompt has no room for it now.", "提示中暂时放不下它。"),
    written.similar.length > 0 &&
      t("There are similar memories: see Review.", "存在相似的记忆，请到「待审」查看。"),
  ];
  toast([t("Saved.", "已保存。"), ...notes.filter(Boolean)].join(" "));
  return written;
}
