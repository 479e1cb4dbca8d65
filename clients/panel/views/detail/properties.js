import { t } from "../../language.js";
import { whereabouts } from "../../memories/marks.js";
import { href } from "../../route.js";
import { sentence } from "../../sentences.js";
import { card } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { minute, term, zoneName } from "../../words.js";

/** @param {any} memory */
export function properties(memory) {
  const { origin } = memory;
  const yes = t("Yes", "是");
  /** @type {[string, import("../../ui/dom.js").Child][]} */
  const rows = [
    [t("Kind", "类型"), [memory.kind, memory.level].filter(Boolean).map(term).join(" · ")],
    [t("Period", "时段"), memory.bucket],
    [t("Scope", "范围"), whereabouts(memory)],
    [t("Group", "记忆组"), h("a", { href: href("board", { group: memory.group }) }, memory.group)],
    [t("Key", "键"), memory.key && h("code", null, memory.key)],
    [t("About you", "关于你"), memory.about_user && yes],
    [t("Importance", "重要度"), `${memory.importance} / 5`],
    [t("Quality", "质量"), `${memory.quality} / 100`],
    [t("Basis", "依据"), term(memory.epistemic)],
    [t("Cues", "线索"), memory.cues.join(", ")],
    [t("Files", "文件"), memory.files.join(", ")],
    [t("Written by", "来源"), [term(origin.by), origin.agent].filter(Boolean).join(" · ")],
    [t("Why", "原因"), origin.reason && sentence(origin.reason)],
    [t("Happened", "发生于"), minute(memory.at)],
    [t("Changed", "修改于"), minute(memory.updated_at)],
    [t("Last used", "上次使用"), minute(memory.used_at)],
    [t("Time zone", "时区"), zoneName()],
    ["ID", h("code", null, memory.id)],
  ];
  const shown = rows
    .filter(([, value]) => value)
    .map(([name, value]) => [h("dt", null, name), h("dd", null, value)]);
  return card(t("Properties", "属性"), h("dl.properties", null, shown));
}
