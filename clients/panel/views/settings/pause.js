// The pause of all recording and injection.

import { announce, get, post } from "../../daemon.js";
import { t } from "../../language.js";
import { button, warning } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { watched } from "../../ui/watched.js";
import { minute } from "../../words.js";
import { card } from "./parts.js";

const HOUR_SECONDS = 3_600;

export function pausing() {
  return watched(async () => {
    const state = await get("pause");
    return (
      pauseNotice(state) ||
      card(
        t("Pause", "暂停"),
        t(
          "In a pause, no project records anything and no agent is told anything. What is said meanwhile stays out for good.",
          "暂停期间，所有项目都不记录，也不向智能体提供记忆；其间说过的话永远不会被记住。",
        ),
        [
          button(t("Pause for an hour", "暂停一小时"), () => pause(HOUR_SECONDS), { key: "pause" }),
          button(t("Pause until I resume", "暂停，直到我恢复"), () => pause(null)),
        ],
      )
    );
  });
}

/** @param {{paused: boolean, until?: string}} state */
export function pauseNotice({ paused, until }) {
  if (!paused) return null;
  const end = until ? minute(until) : "";
  const words = t(
    `Memory is paused${end && ` until ${end}`}: nothing is recorded, and no agent is told anything.`,
    `记忆已暂停${end && `，直到 ${end}`}：不记录任何内容，也不向智能体提供记忆。`,
  );
  const resume = button(t("Resume", "恢复记忆"), () => pause(0), { key: "pause" });
  return warning(h(".row", null, h("p.grow", null, words), resume));
}

/** @param {number | null} seconds */
async function pause(seconds) {
  await post("pause", JSON.stringify({ seconds }));
  announce("changed");
}
