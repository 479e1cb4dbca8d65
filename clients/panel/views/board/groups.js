// Making, changing and deleting groups.

import { apply, confirmAndApply, memoryCount } from "../../changes.js";
import { t } from "../../language.js";
import { chooseOwner, chooseProject } from "../../memories/moving.js";
import { chosenProject, projectName, projects } from "../../place.js";
import { go } from "../../route.js";
import { button, field, select, toggle } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { ask, change } from "../../ui/feedback.js";
import { SCOPES, splitList, term, termed } from "../../words.js";

/** @param {string} group @param {string} scope */
export async function moveGroup(group, scope) {
  const owner = await chooseOwner(scope);
  if (!owner) return;
  // A group is moved one project at a time, so that another's memories are never published with it.
  if (scope === "global" && !owner.project && projects.length) {
    owner.project = await chooseProject();
    if (!owner.project) return;
  }
  const [from, to] = [
    projectName(owner.project),
    scope === "project" ? projectName(owner.project) : term(scope),
  ];
  /** @param {import("../../changes.js").Outcome} outcome */
  const kept = ({ results: [{ spared }] }) =>
    spared ? t(`; ${spared} keep the scope that they were given`, `；${spared} 条保留单独设置的范围`) : "";
  /** @param {string} count */
  const fate = (count) =>
    scope === "global"
      ? t(`${count} of ${from} will be told in every project`, `「${from}」的 ${count}将在所有项目中生效`)
      : t(`${count} will be told only there`, `${count}将只在那里生效`);
  const later = t(". What is written into the group later goes there too.", "。之后写入该组的记忆也是如此。");
  await confirmAndApply(
    [["group.update", { group, scope, ...owner }]],
    (outcome) => t(`${outcome.memories} moved`, `已移动 ${outcome.memories} 条`) + kept(outcome),
    {
      title: t(`Move ${group} to ${to}?`, `把「${group}」移到「${to}」？`),
      lead: (outcome) => fate(memoryCount(outcome.memories)) + kept(outcome) + later,
      accept: t("Move", "移动"),
    },
  );
}

/** With no group, it makes one. @param {any} group @param {(name: string) => unknown} named Told its name afterwards. */
export async function editGroup(group, named) {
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
    const params = {
      project: chosenProject() || undefined,
      group: group?.name ?? name.value,
      name: group && name.value !== group.name ? name.value : undefined,
      description: description.value,
      tags: splitList(tags.value, group?.tags),
      // A priority that a person states protects the group from being forgotten.
      priority: priority.valueAsNumber === (group?.priority ?? 0) ? undefined : priority.valueAsNumber,
      auto_summary: summary.control.checked,
    };
    const { results } = await apply(
      [[group ? "group.update" : "group.create", params]],
      ({ results: [saved] }) =>
        t(`Saved the group ${saved.group.name}`, `已保存记忆组「${saved.group.name}」`),
    );
    await named(results[0].group.name);
  };
  /** @param {() => unknown} next */
  const leaveFor = (next) => () => {
    name.closest("dialog").close();
    return change(next);
  };
  const body = [
    field(
      t("Name", "名称"),
      name,
      t("A group is the same in every project.", "记忆组在所有项目中是同一个。"),
    ),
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
            leaveFor(() => deleteGroup(group.name, named)),
            { look: "danger" },
          ),
      ),
  ];
  const title = group ? t("Edit group", "编辑记忆组") : t("New group", "新建记忆组");
  if ((await ask(title, body, { accept: t("Save", "保存"), action })) && scope.value) {
    await moveGroup(name.value, scope.value);
  }
}

/** @param {string} group @param {(name: string) => unknown} named */
async function deleteGroup(group, named) {
  const deleted = await confirmAndApply(
    [["group.delete", { group }]],
    ({ memories }) =>
      t(
        `Deleted ${group}, and kept ${memoryCount(memories)}`,
        `已删除「${group}」，保留了 ${memoryCount(memories)}`,
      ),
    {
      title: t(`Delete the group ${group}?`, `删除记忆组「${group}」？`),
      lead: ({ memories }) =>
        t(
          `It goes from every project. What it holds (${memoryCount(memories)}) moves to the default group.`,
          `它将从所有项目中移除，其中的 ${memoryCount(memories)}会移入默认记忆组。`,
        ),
      accept: t("Delete", "删除"),
      danger: true,
    },
  );
  if (deleted) await named("");
}
