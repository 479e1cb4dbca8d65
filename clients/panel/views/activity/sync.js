// The machines that this one syncs with.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { minute, number } from "../../words.js";
import { watched } from "./health.js";
import { panel } from "./parts.js";

const WAIT_SECONDS = 20;
const NAMED_WAITS = 3;

/** @typedef {{id: string, name: string, this: boolean, synced_at?: string, waiting: string[], behind_on_erasing: boolean}} Machine */

/** Empty on a machine that does not sync. */
export function machines() {
  const element = watched(async () => {
    const status = await call("sync.status").catch(() => ({}));
    if (!status.target) return null;
    const syncNow = async () => {
      await call("sync.run", { wait: WAIT_SECONDS });
      await element.redraw();
    };
    const { done, total } = status.progress ?? {};
    return panel(
      t("Sync", "同步"),
      button(t("Sync now", "立即同步"), syncNow),
      h(
        "dl.facts",
        null,
        status.machines.map((/** @type {Machine} */ each) => row(each, status.unsent)),
      ),
      status.progress &&
        h("small", null, t("Syncing… ", "正在同步… "), total ? `${number(done)} / ${number(total)}` : null),
      status.problem && h("p.setback", null, status.problem),
    );
  });
  element.classList.add("slot");
  return element;
}

/** @param {Machine} machine @param {number} unsent */
function row(machine, unsent) {
  const waits = machine.waiting.slice(0, NAMED_WAITS);
  if (machine.this && unsent)
    waits.push(t(`Changes to send: ${number(unsent)}`, `${number(unsent)} 项改动待发送`));
  if (machine.behind_on_erasing)
    waits.push(t("An erase waits for its next sync", "抹除将在其下次同步时生效"));
  return [
    h("dt", { title: machine.id }, machine.this ? t("This machine", "本机") : machine.name || machine.id),
    h(
      "dd",
      null,
      machine.synced_at ? minute(machine.synced_at) : t("Not yet", "尚未同步"),
      waits.map((wait) => h("p", null, h("small", null, wait))),
    ),
  ];
}
