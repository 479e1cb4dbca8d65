import { post } from "../../daemon.js";
import { t } from "../../language.js";
import { button } from "../../ui/controls.js";
import { toast } from "../../ui/feedback.js";

/** @param {"soul" | "user" | "config"} file @param {string} [label] */
export function openInEditor(file, label = t("Open in editor", "打开编辑")) {
  const open = async () => {
    await post("open", JSON.stringify({ file }));
    toast(t("Opened. What you save there shows here.", "已打开。在那里保存的内容会同步到这里。"));
  };
  return button(label, open, { look: "quiet", icon: "edit" });
}
