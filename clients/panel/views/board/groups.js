// Making, changing and deleting groups.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { chooseOwner, chooseProject } from "../../memories/moving.js";
import { chosenProject, projects } from "../../place.js";
import { go } from "../../route.js";
import { button, field, select, toggle } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { ask, change, toast } from "../../ui/feedback.js";
import { SCOPES, splitList, termed } from "../../words.js";

/** @param {string} group @param {string} scope */
export async function moveGroup(group, scope) {
  const owner = await chooseOwner(scope);
  if (!owner) return;
  // A group is moved one project at a time, so that another's memories are never published with it.
  if (scope === "global" && !owner.project && projects.length) {
    owner.project = await chooseProject();
    if (!owner.project) return;
  }
  const { moved, spared } = await call("group.update", { group, scope, ...owner });
  toast(
    t(`${moved} moved`, `已移动 ${moved} 条`) +
      (spared
        ? t(`; ${spared} keep the scope that they were given`, `；${spared} 条保留单独设置的范围`)
        : ""),
  );
}

/** With no group, it makes one. @param {any} [group] */
export async function editGroup(group) {
  const name = h("input", { required: true, value: group?.name });
  const description = h("textarea", { rows: 2, value: group?.description });
  const tags = h("input", { value: group?.tags.join(", ") });
  const priority = h("input", { type: "number", min: 0, max: 100, value: group?.priority ?? 0 });
  const summary = toggle(
    t("Summarise conversations into it", "自动总结会话到此组"),
    group?.auto_summary ?? true,
  );
  const scopeLabel = t("Move its memories to", "整组移到");
  const scope = select(scopeLabel, [["", t("Leave them", "不移动")], ...termed(SCOPES)], "");
  const action = async () => {
    await call(group ? "group.update" : "group.create", {
      project: chosenProject() || undefined,
      group: group?.name ?? name.value,
      name: group && name.value !== group.name ? name.value : undefined,
      description: description.value,
      tags: splitList(tags.value, group?.tags),
      // A priority that a person states protects the group from being forgotten.
      priority: priority.valueAsNumber === (group?.priority ?? 0) ? undefined : priority.valueAsNumber,
      auto_summary: summary.control.checked,
    });
  };
  /** @param {() => unknown} next */
  const leaveFor = (next) => () => {
    name.closest("dialog").close();
    return change(next);
  };
  const body = [
    field(t("Name", "名称"), name),
    field(t("Description", "说明"), description),
    field(t("Tags", "标签"), tags, t("Separated by commas.", "用逗号分隔。")),
    field(
      t("Priority", "优先级"),
      priority,
      t("0 to 100. Higher comes first in the prompt.", "0 到 100，越高越先进入提示。"),
    ),
    summary,
    group && field(scopeLabel, scope),
    group &&
      h(
        ".row",
        null,
        button(
          t("Curate…", "AI 整理…"),
          leaveFor(() => go("activity", { curate_group: group.name })),
          { icon: "spark" },
        ),
        !group.built_in &&
          button(
            t("Delete group…", "删除记忆组…"),
            leaveFor(() => deleteGroup(group.name)),
            { look: "danger" },
          ),
      ),
  ];
  const title = group ? t("Edit group", "编辑记忆组") : t("New group", "新建记忆组");
  if ((await ask(title, body, { accept: t("Save", "保存"), action })) && scope.value) {
    await moveGroup(name.value, scope.value);
  }
}

/** @param {string} group */
function deleteGroup(group) {
  return ask(
    t(`Delete the group ${group}?`, `删除记忆组「${group}」？`),
    t("Its memories are kept, and move to the default group.", "其中的记忆会保留，并移入默认记忆组。"),
    { accept: t("Delete", "删除"), danger: true, action: () => call("group.delete", { group }) },
  );
}
