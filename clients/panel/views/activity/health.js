// The daemon's report on itself.

import { call, get } from "../../daemon.js";
import { t } from "../../language.js";
import { sentence } from "../../sentences.js";
import { coded } from "../../ui/coded.js";
import { badge, warning } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { watched } from "../../ui/watched.js";
import { minute, number } from "../../words.js";
import { pauseNotice } from "../settings/pause.js";
import { ACTORS, named, STATES } from "./names.js";
import { panel, settingsLink } from "./parts.js";

/** What needs a person. */
export function attention() {
  const element = watched(async () => {
    // The card below says why there is no status.
    const status = await call("status").catch(() => ({ enabled: true, problems: [] }));
    const off = t(
      "Memory is switched off, so nothing runs in the background. ",
      "记忆已关闭，后台工作全部停止。",
    );
    return [
      pauseNotice(await get("pause").catch(() => ({ paused: false }))),
      !status.enabled && warning(h("p", null, off, settingsLink("enabled"))),
      status.problems.map((/** @type {string} */ problem) => warning(coded(sentence(problem)))),
    ];
  });
  element.classList.add("slot");
  return element;
}

export function health() {
  const body = watched(async () => {
    const [status, { models }] = await Promise.all([
      call("status"),
      call("model.list").catch(() => ({ models: [] })),
    ]);
    const facts = [
      [t("Version", "版本"), status.version],
      [t("Running since", "启动于"), minute(status.started_at)],
      [
        t("Models", "模型"),
        models.length ? modelList(models) : settingsLink("model", t("Set one up", "去设置")),
      ],
      ...(status.spooled ? [[t("Waiting events", "等待中的事件"), number(status.spooled)]] : []),
    ];
    return [
      h("ul.actors", null, Object.entries(status.actors).map(actor)),
      h(
        "dl.facts",
        null,
        facts.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
      ),
      status.notes.map((/** @type {string} */ note) => h("small", null, coded(sentence(note)))),
    ];
  });
  return panel(t("Health", "运行状况"), null, body);
}

/** @param {[string, any]} entry */
function actor([name, { state, restarts }]) {
  const well = state === "running";
  return h(
    "li",
    { title: name },
    h(`i.${well ? "well" : ""}`, { role: "img", "aria-label": named(STATES, state) }),
    named(ACTORS, name),
    !well && badge(named(STATES, state), "danger"),
    restarts > 0 && badge(t(`Restarts: ${number(restarts)}`, `重启 ${number(restarts)} 次`), "warm"),
  );
}

/** A harness may lend hundreds. @param {{provider: string, model: string, agent?: string, default: boolean, paused?: string, held?: string}[]} models */
function modelList(models) {
  const shown = models.filter((each, position) => each.default || each.paused || !position);
  const others = number(models.length - shown.length);
  return [
    shown.map(({ provider, model, agent, held, paused = held }) =>
      h(
        "p",
        null,
        `${provider}/${model} `,
        agent && badge(t(`lent by ${agent}`, `由 ${agent} 借出`)),
        paused && badge(sentence(paused), "warm"),
      ),
    ),
    shown.length < models.length && h("small", null, t(`and ${others} more`, `另有 ${others} 个`)),
  ];
}
