// The machines that this one syncs with.

import { announce, call } from "../../daemon.js";
import { t } from "../../language.js";
import { sentence } from "../../sentences.js";
import { coded } from "../../ui/coded.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { toast } from "../../ui/feedback.js";
import { watched } from "../../ui/watched.js";
import { minute, number } from "../../words.js";
import { panel } from "./parts.js";

const POLL_MS = 500;
const NAMED_WAITS = 3;

/** @typedef {{id: string, name: string, this: boolean, synced_at?: string, waiting: string[], behind_on_erasing: boolean}} Machine */
/** @typedef {{machines: Machine[], unsent: number, progress?: {done: number, total?: number}, problem?: string, run?: string}} Status */

/** Empty on a machine that does not sync. */
export function machines() {
  const element = watched(async () => {
    const status = await call("sync.status").catch(() => ({}));
    return status.target && panel(t("Sync", "同步"), syncButton(), machineList(status));
  });
  element.classList.add("slot");
  return element;
}

export function syncButton() {
  return button(t("Sync now", "立即同步"), syncNow);
}

/** @returns {Promise<Status>} */
export async function syncNow() {
  /** @type {Status} */
  let status = await call("sync.run", { wait: 1 });
  if (status.progress) announce("changed");
  while (status.progress) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    status = await call("sync.status");
  }
  announce("changed");
  if (status.problem) toast(heldUp(status.problem), { failed: true });
  else if (status.run) toast(t("Synced. Activity shows what changed here.", "已同步。本机的改动见“活动”。"));
  else toast(t("Synced. Nothing changed here.", "已同步，本机没有改动。"));
  return status;
}

/** @param {Status} status @param {(machine: Machine) => Node} [offer] For each of the others. */
export function machineList({ machines, unsent, progress, problem }, offer) {
  return [
    h(
      "dl.facts.machines",
      null,
      machines.map((each) => row(each, unsent, !each.this && offer?.(each))),
    ),
    progress &&
      h(
        "small",
        null,
        t("Syncing… ", "正在同步… "),
        progress.total ? `${number(progress.done)} / ${number(progress.total)}` : null,
      ),
    problem && h("p.setback", null, coded(heldUp(problem))),
  ];
}

/** @param {string} problem */
function heldUp(problem) {
  return t(`Sync is held up: ${problem}. Nothing is lost.`, `同步受阻：${sentence(problem)}。内容不会丢失。`);
}

/** @param {Machine} machine @param {number} unsent @param {import("../../ui/dom.js").Leaf} action */
function row(machine, unsent, action) {
  const waits = machine.waiting.slice(0, NAMED_WAITS).map(sentence);
  if (machine.this && unsent)
    waits.push(t(`Changes to send: ${number(unsent)}`, `${number(unsent)} 项改动待发送`));
  if (machine.behind_on_erasing)
    waits.push(t("An erase waits for its next sync", "抹除将在其下次同步时生效"));
  return [
    h("dt", { title: machine.id }, machine.this ? t("This machine", "本机") : machine.name || machine.id),
    h(
      "dd",
      null,
      h(".row", null, machine.synced_at ? minute(machine.synced_at) : t("Not yet", "尚未同步"), action),
      waits.map((wait) => h("p", null, h("small", null, wait))),
    ),
  ];
}
