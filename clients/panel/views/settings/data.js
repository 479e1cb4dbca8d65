// The store as a whole: backups, export and reset.

import { announce, call, download, post } from "../../daemon.js";
import { t } from "../../language.js";
import { projectChoices } from "../../place.js";
import { button, field, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { ask, toast } from "../../ui/feedback.js";
import { live } from "../../ui/live.js";
import { minute, number } from "../../words.js";
import { card } from "./parts.js";

/** @typedef {{path: string, at: string, bytes: number, occasion: string}} Backup */

const BACKUPS_AT_ONCE = 5;

export function data() {
  return h(".stack", null, backups(), exporting(), resetting());
}

function backups() {
  let most = BACKUPS_AT_ONCE;
  const list = live([], async () => {
    /** @type {Backup[]} */
    const found = (await call("backup.list")).backups;
    const more = () => {
      most += 4 * BACKUPS_AT_ONCE;
      return list.redraw();
    };
    return [
      h(
        "div",
        null,
        h("h3.label", null, t("Kept on this machine", "保存在本机的备份")),
        h(".list", null, found.slice(0, most).map(backupRow)),
        !found.length && h("p.muted", null, t("None yet.", "还没有备份。")),
      ),
      found.length > most && button(t("Show older ones", "显示更早的备份"), more, { look: "quiet" }),
    ];
  });
  const onchange = () => {
    const [file] = picker.files;
    // So that the same file can be picked again.
    picker.value = "";
    if (file) void restore(file.name, () => post("restore", file));
  };
  const picker = h("input", { type: "file", hidden: true, onchange });
  const backUp = async () => {
    await call("backup.create");
    await list.redraw();
    toast(t("Backed up.", "已备份。"));
  };
  return card(
    t("Backups", "备份"),
    t(
      "One file with every project's memories, the settings and the identity files. It is not encrypted.",
      "一个文件，包含所有项目的记忆、设置和身份文件。备份不加密。",
    ),
    [
      button(t("Download a backup", "下载备份"), () => download("backup"), {
        look: "primary",
        icon: "download",
      }),
      button(t("Restore from a file", "从文件恢复"), () => picker.click(), { icon: "upload" }),
      button(t("Back up now", "立即备份"), backUp),
      picker,
    ],
    list,
  );
}

/** @param {Backup} backup */
function backupRow({ path, at, bytes, occasion }) {
  /** @type {Record<string, string>} */
  const occasions = {
    manual: t("Manual", "手动"),
    daily: t("Daily", "每日"),
    migration: t("Before an upgrade", "升级前"),
    restore: t("Before a restore", "恢复前"),
    reset: t("Before a reset", "重置前"),
  };
  const size = `${number(Math.max(Math.round(bytes / 100_000) / 10, 0.1))} MB`;
  const action = () => restore(minute(at), () => call("backup.restore", { path }));
  return h(
    ".row.backup",
    { title: path },
    h(".row.grow", null, minute(at), h("small", null, `${occasions[occasion] ?? occasion} · ${size}`)),
    button(t("Restore", "恢复"), action, { look: "quiet", key: path }),
  );
}

/** @param {string} name @param {() => Promise<any>} replace */
function restore(name, replace) {
  const meaning = t(
    "It replaces every project's memories, the settings and the identity files. The present ones are backed up first.",
    "它将替换所有项目的记忆、设置和身份文件。现有内容会先自动备份。",
  );
  const action = async () => {
    const count = number((await replace()).counts.memories);
    toast(t(`Restored. Memories: ${count}.`, `已恢复，共 ${count} 条记忆。`));
    announce("changed");
  };
  const body = [h("strong", null, name), h("p", null, meaning)];
  return ask(t("Restore this backup?", "恢复这份备份？"), body, {
    accept: t("Restore", "恢复"),
    danger: true,
    action,
  });
}

function exporting() {
  const save = () => download(`export?${new URLSearchParams({ project: projects.value })}`);
  const projects = select(
    t("What to export", "导出范围"),
    [["", t("All projects", "所有项目")], ...projectChoices()],
    "",
  );
  const meaning = t(
    "A zip of Markdown files, for reading or for keeping elsewhere.",
    "Markdown 文件的压缩包，便于阅读或另行保存。",
  );
  return card(t("Markdown export", "导出 Markdown"), meaning, [
    projects,
    button(t("Export", "导出"), save, { icon: "download" }),
  ]);
}

function resetting() {
  const meaning = t(
    "Empties the store of every project. The settings, soul.md and user.md stay, and a backup is made first.",
    "清空所有项目的记忆。设置、soul.md 和 user.md 会保留，并且会先自动备份。",
  );
  return card(
    t("Reset", "重置记忆"),
    meaning,
    button(t("Reset memory…", "重置记忆…"), reset, { look: "danger" }),
  );
}

async function reset() {
  const { counts } = await call("status");
  const [memories, episodes, messages, drafts] = [
    counts.memories,
    counts.episodes,
    counts.messages,
    counts.drafts,
  ].map(number);
  const losses = t(
    `Memories (${memories}), episodes (${episodes}), messages (${messages}) and drafts (${drafts}) are removed from every project, with the archive and all history.`,
    `所有项目的 ${memories} 条记忆、${episodes} 条情景、${messages} 条消息和 ${drafts} 条草稿都将被清除，归档和历史记录也一并清除。`,
  );
  const first = { accept: t("Continue", "继续"), danger: true };
  if (!(await ask(t("Reset all memory?", "重置全部记忆？"), h("p", null, losses), first))) return;

  const word = t("reset", "重置");
  const instruction = t(`Type “${word}” to confirm`, `请输入“${word}”以确认`);
  const typed = h("input", { autocomplete: "off", autocapitalize: "off" });
  const action = async () => {
    if (![word, "reset"].includes(typed.value.trim().toLowerCase()))
      throw new Error(instruction + t(".", "。"));
    await call("store.reset");
    toast(
      t(
        "Memory was reset. The backup “Before a reset” brings it back.",
        "记忆已重置。可通过“重置前”的备份找回。",
      ),
    );
    announce("changed");
  };
  await ask(t("Are you sure?", "确定要重置吗？"), field(instruction, typed), {
    accept: t("Reset everything", "全部重置"),
    danger: true,
    action,
  });
}
