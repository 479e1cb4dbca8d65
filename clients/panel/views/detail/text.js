import { t } from "../../language.js";
import { chip } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { prose } from "../../ui/prose.js";

/**
 * @param {() => string} text
 * @param {HTMLElement} source Shown in place of the preview. It stays on the page, so that a form can check it.
 * @param {{source: boolean}} choice
 */
export async function previewOrSource(text, source, choice) {
  const preview = h("div");
  /** @param {boolean} wanted */
  const show = async (wanted) => {
    if (!wanted) put(preview, await prose(text()));
    choice.source = preview.hidden = wanted;
    source.hidden = !wanted;
    for (const [index, tab] of tabs.entries()) tab.ariaPressed = String(wanted === (index === 1));
  };
  const tabs = [
    chip(t("Preview", "预览"), false, () => show(false), "preview"),
    chip(t("Source", "源码"), false, () => show(true), "source"),
  ];
  await show(choice.source);
  return [h(".row", null, tabs), preview, source];
}
