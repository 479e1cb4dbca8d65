// How a memory cools if nobody uses it, and what happens to it then.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { card } from "../../ui/controls.js";
import { h, svg } from "../../ui/dom.js";
import { day, term } from "../../words.js";

const [WIDTH, HEIGHT] = [280, 96];
const DAY_MS = 86_400_000;

/** @param {any} memory */
export async function heat({ id, heat: now }) {
  /** @type {{action: string, at: string}[]} */
  const steps = (await call("forget.forecast", { id, days: 3650 })).steps;
  const lastStep = Date.parse(steps.at(-1)?.at ?? "") || 0;
  const days = Math.max(180, Math.ceil((1.15 * (lastStep - Date.now())) / DAY_MS));
  const { points, unpin_below, archive_below } = await call("memory.heat", { id, days });
  const cools = points.at(-1).heat < points[0].heat;
  const forecast = steps.map(({ action, at }) => [h("dt", null, term(action)), h("dd", null, day(at))]);
  const safe = cools
    ? t("It cools, but forgetting will leave it alone.", "它会冷却，但不会被自动遗忘。")
    : t("It never cools.", "它永不冷却。");
  return card(
    t(`Heat ${now.toFixed(2)}`, `热度 ${now.toFixed(2)}`),
    cools && curve(points, [unpin_below, archive_below].filter(Boolean)),
    steps.length
      ? [h("p.muted", null, t("If nobody uses it:", "如果不再被使用：")), h("dl.properties", null, forecast)]
      : h("p.muted", null, safe),
  );
}

/** @param {{at: string, heat: number}[]} points @param {number[]} thresholds */
function curve(points, thresholds) {
  const [first, last] = [points[0]?.at ?? "", points.at(-1)?.at ?? ""];
  const top = Math.max(1, ...points.map((point) => point.heat));
  const x = (/** @type {number} */ time) =>
    (WIDTH * (time - Date.parse(first))) / (Date.parse(last) - Date.parse(first));
  const y = (/** @type {number} */ value) => HEIGHT * (1 - value / top);
  const line = points.map((point) => `${x(Date.parse(point.at))},${y(point.heat)}`).join(" ");
  const today = x(Date.now());
  const label = t("Heat over time", "热度曲线");
  return h(
    "figure.curve",
    null,
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
      svg("polygon", { points: `0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}` }),
      thresholds.map((value) => svg("line", { x1: 0, x2: WIDTH, y1: y(value), y2: y(value) })),
      svg("polyline", { points: line }),
      svg("line", { x1: today, x2: today, y1: 0, y2: HEIGHT }),
      svg("text", { x: Math.min(today + 8, WIDTH - 34), y: HEIGHT - 14 }, t("today", "今天")),
    ),
    h("figcaption", null, h("small", null, day(first)), h("small", null, day(last))),
  );
}
