// An editor for a long text that is saved on request, and that someone else may change meanwhile.

import { t } from "../../language.js";
import { complaint } from "../../sentences.js";
import { button, warning } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { number } from "../../words.js";

/**
 * @param {{name: string, label: string, placeholder: string, stored: string, save: (text: string) => Promise<string>}} text
 *   `save` returns the text as it was stored.
 */
export function editor({ name, label, placeholder, stored: first, save }) {
  // Unsaved text outlives the view, since dsh's dialog can be closed at any moment.
  const draftKey = `memoryd.draft.${name}`;
  const draft = JSON.parse(sessionStorage.getItem(draftKey) ?? "null");
  let stored = asTyped(first);
  // The stored text that the reader began from.
  let base = draft?.base ?? stored;
  let justSaved = false;

  const refresh = () => {
    if (field.value === stored) base = stored;
    const [unsaved, clash] = [field.value !== stored, base !== stored];
    if (unsaved) sessionStorage.setItem(draftKey, JSON.stringify({ base, text: field.value }));
    else sessionStorage.removeItem(draftKey);
    justSaved &&= !unsaved;
    saver.disabled = discarder.hidden = !unsaved;
    saver.textContent = clash ? t("Overwrite", "覆盖保存") : t("Save", "保存");
    clashing.hidden = !clash;
    theirs.textContent = stored;
    const size = t(`${number(field.value.length)} characters`, `${number(field.value.length)} 个字符`);
    put(state, size, unsaved && t(" · Not saved", " · 未保存"), justSaved && t(" · Saved", " · 已保存"));
  };
  const submit = async () => {
    const sent = field.value;
    try {
      base = stored = asTyped(await save(sent));
      justSaved = true;
      put(problem);
    } catch (error) {
      put(problem, complaint(error));
    }
    refresh();
    field.focus();
  };
  const discard = () => {
    field.value = stored;
    put(problem);
    refresh();
    field.focus();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (!(event.ctrlKey || event.metaKey) || !["s", "Enter"].includes(event.key)) return;
    event.preventDefault();
    saver.click();
  };

  const field = h("textarea", {
    rows: 7,
    "aria-label": label,
    placeholder,
    value: draft?.text ?? stored,
    oninput: refresh,
    onkeydown,
  });
  const saver = button("", submit, { look: "primary" });
  const discarder = button(t("Discard changes", "放弃修改"), discard);
  const [state, problem, theirs] = [h("small.grow"), h("p.problem", { role: "alert" }), h("pre.verbatim")];
  const clashing = warning(
    t("This was changed elsewhere while you were editing it.", "你编辑期间，这段内容在别处被修改了。"),
    h("details", null, h("summary", null, t("Show what is stored now", "查看现在保存的内容")), theirs),
  );
  refresh();
  return {
    element: h(".long-editor", null, clashing, field, problem, h(".row", null, state, discarder, saver)),
    /** @param {string} latest */
    follow(latest) {
      if (asTyped(latest) === stored) return;
      if (field.value === stored) field.value = asTyped(latest);
      stored = asTyped(latest);
      refresh();
    },
  };
}

/** A text area knows one line ending only. @param {string} text */
function asTyped(text) {
  return text.replace(/\r\n?/g, "\n");
}
