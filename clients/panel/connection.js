// A line above the view while the page cannot follow the daemon, so that it never goes stale silently.

import { notices } from "./daemon.js";
import { t } from "./language.js";
import { coded } from "./ui/coded.js";
import { warning } from "./ui/controls.js";
import { h, put } from "./ui/dom.js";

// A restart that is over by then is not worth a warning.
const PATIENCE_MS = 1_200;

export function connection() {
  const element = h(".connection");
  /** @type {Record<string, string>} */
  const troubles = {
    disconnected: t(
      "The daemon has stopped, so this page may be out of date. `memoryd start` brings it back.",
      "守护进程已停止，此页面可能已过时。运行 `memoryd start` 即可恢复。",
    ),
    unreachable: t(
      "The panel's server has stopped, so this page may be out of date. Start it again, or run `memoryd panel`.",
      "面板服务已停止，此页面可能已过时。请重新启动它，或运行 `memoryd panel`。",
    ),
    refused: t(
      "The panel was restarted, so this page may be out of date. Open the new link that it printed.",
      "面板已重启，此页面可能已过时。请打开它输出的新链接。",
    ),
  };
  let [state, timer] = ["connected", 0];
  notices.addEventListener("notice", (event) => {
    const topic = /** @type {CustomEvent} */ (event).detail;
    if (topic === state || !(topic === "connected" || topic in troubles)) return;
    state = topic;
    clearTimeout(timer);
    const trouble = troubles[topic];
    if (trouble) timer = setTimeout(() => put(element, warning(coded(trouble))), PATIENCE_MS);
    else put(element);
  });
  return element;
}
