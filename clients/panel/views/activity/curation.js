// Curation: choose what a model looks at, see its verdicts, and apply those that you agree with.

import { announce, call } from "../../daemon.js";
import { t } from "../../language.js";
import { place } from "../../place.js";
import { current, href, remember } from "../../route.js";
import { badge, button, field, select, toggle, warning } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { act } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { gist, number } from "../../words.js";
import { named, OUTCOMES, tally, tone } from "./names.js";
import { finished, panel, setback } from "./parts.js";

/** @typedef {import("../../ui/dom.js").Child} Child */
/** @typedef {{id: string, verdict: string, reason: string, group?: string, excerpt: string}} Verdict */

const MOST_REVIEWED = 50;

/**
 * @param {URLSearchParams} query `curate` has ids, `curate_group` a name, and `review` an earlier preview.
 * @param {object} where Whose memories may be chosen.
 */
export function curation(query, where = place()) {
  // It has this view's look wherever it is shown.
  const element = h(".slot.curation.activity");
  let ids = (query.get("curate") ?? "").split(",").filter(Boolean);
  // What has been closed or replaced must not come back when its reply arrives.
  let step = 0;

  const close = () => {
    [ids, step] = [[], step + 1];
    put(element);
    rememberReview();
  };
  const show = (/** @type {Child[]} */ ...children) => {
    const closer = button(t("Close", "关闭"), close, { look: "quiet", icon: "close", bare: true });
    const card = panel(t("Curation", "AI 整理"), closer, ...children);
    put(element, card);
    card.tabIndex = -1;
    card.focus();
    return ++step;
  };

  const offer = async () => {
    const lead = t(
      "A model sorts memories into reusable and one-off. You see its verdicts first: nothing changes until you apply them.",
      "模型会把记忆分为“可复用”和“单次性”。你会先看到它的判断，应用之前不会有任何改动。",
    );
    const { controls, params } = ids.length
      ? selection(ids)
      : await choice(query.get("curate_group") ?? "", where);
    const start = async () => preview(await call("curate.review", { ...where, ...params(), wait: 0 }));
    show(
      h("p.muted", null, lead),
      h(".row.ends", null, controls, button(t("Preview", "预览"), start, { look: "primary" })),
    );
  };

  const preview = async (/** @type {import("./parts.js").Run} */ begun) => {
    if (!element.isConnected) return;
    rememberReview(begun.run);
    const mine = show(
      h("p.muted", { role: "status" }, t("The model is reading the memories…", "模型正在阅读这些记忆…")),
    );
    const { run } = await finished(begun);
    const review = await call("curate.review", { run });
    if (mine !== step) return;
    const again = h(".row", null, button(t("Back", "返回"), offer, { icon: "back" }));
    if (review.state !== "done")
      show(warning(setback(review) ?? t("The preview was interrupted.", "预览已中断。")), again);
    else if (!review.verdicts.length)
      show(
        h("p", null, t("There is nothing to curate here.", "这里没有可整理的记忆。")),
        leftOut(review),
        again,
      );
    else show(verdicts(review, apply, close));
  };

  const apply = async (/** @type {object} */ choices) => {
    const run = await call("curate.apply", { ...where, scope: undefined, ...choices });
    ids = ids.slice(MOST_REVIEWED);
    if (element.isConnected) rememberReview();
    const rest = t(`Go on with the other ${number(ids.length)}`, `继续处理其余 ${number(ids.length)} 条`);
    show(
      h(".row", { role: "status" }, h("strong", null, t("Applied.", "已应用。")), tally(run.counts)),
      h("p.muted", null, t("It can be undone under Activity.", "可在“活动”的运行记录中撤销。")),
      ids.length > 0 && h(".row", null, button(rest, offer, { look: "primary" })),
    );
    announce("changed");
  };

  const earlier = query.get("review");
  if (earlier) void act(async () => preview(await call("run.get", { run: earlier, limit: 1 })));
  // Once the view is on the page, where it can take the focus.
  else if (ids.length || query.has("curate_group")) queueMicrotask(() => act(offer));
  return { element, offer };
}

/** The rest of the address is the view's. @param {string} [run] */
function rememberReview(run) {
  const { query } = current();
  for (const name of ["curate", "curate_group", "review"]) query.delete(name);
  if (run) query.set("review", run);
  remember(query);
}

/** @param {string[]} ids */
function selection(ids) {
  const count = number(ids.length);
  const text =
    ids.length > MOST_REVIEWED
      ? t(
          `The first ${MOST_REVIEWED} of ${count} selected memories`,
          `所选 ${count} 条记忆中的前 ${MOST_REVIEWED} 条`,
        )
      : t(`Selected memories: ${count}`, `已选 ${count} 条记忆`);
  return { controls: h("strong.grow", null, text), params: () => ({ ids: ids.slice(0, MOST_REVIEWED) }) };
}

/** @param {string} asked A group's name, or empty for all. @param {object} where */
async function choice(asked, where) {
  /** @type {string[]} */
  const listed = (await call("group.list", where)).groups.map((/** @type {any} */ { name }) => name);
  /** @type {[string, string][]} */
  const names = [...new Set([...listed, asked])].filter(Boolean).map((name) => [name, name]);
  /** @type {[string, string][]} */
  const amounts = [10, 20, MOST_REVIEWED].map((n) => [`${n}`, t(`${n} memories`, `${n} 条`)]);
  const [groupLabel, limitLabel] = [t("Group", "记忆组"), t("At most", "最多")];
  const group = select(groupLabel, [["", t("All groups", "所有记忆组")], ...names], asked);
  const limit = select(limitLabel, amounts, "20");
  return {
    controls: [field(groupLabel, group), field(limitLabel, limit)],
    params: () => ({ group: group.value || undefined, limit: Number(limit.value) }),
  };
}

/** @param {import("./parts.js").Run} review */
function leftOut({ counts: { without_a_model: count } }) {
  if (!count) return null;
  return h(
    "small",
    null,
    t(
      `Left out, since no model may see them: ${number(count)}.`,
      `有 ${number(count)} 条因没有可用的模型而被略过。`,
    ),
  );
}

/**
 * @param {import("./parts.js").Run & {verdicts: Verdict[]}} review
 * @param {(choices: object) => unknown} carryOut
 * @param {() => unknown} discard
 */
function verdicts(review, carryOut, discard) {
  const chosen = new Set(review.verdicts.map(({ id }) => id));
  let raise = false;
  const apply = button("", () => carryOut({ run: review.run, ids: [...chosen], raise_priority: raise }), {
    look: "primary",
  });
  const count = () => {
    apply.textContent = t(
      `Apply ${chosen.size} of ${review.verdicts.length}`,
      `应用 ${chosen.size} / ${review.verdicts.length} 条`,
    );
    apply.disabled = !chosen.size;
  };
  const row = (/** @type {Verdict} */ { id, verdict, reason, group, excerpt }) => {
    const onchange = () => {
      if (!chosen.delete(id)) chosen.add(id);
      count();
    };
    return h(
      "li.step",
      null,
      h("input", { type: "checkbox", checked: true, "aria-label": excerpt, onchange }),
      h(
        ".grow",
        null,
        h("a", { href: href(`memory/${id}`) }, gist(excerpt)),
        reason && h("small", null, reason),
      ),
      h(
        ".row.end",
        null,
        group && badge([icon("folder"), group]),
        badge(named(OUTCOMES, verdict), tone(verdict)),
      ),
    );
  };
  count();
  const effect = t(
    "A reusable memory joins the group shown, and leaves its session for the project. A one-off one goes back to the session that wrote it, or else to the archive.",
    "可复用的记忆会加入所示的记忆组，并从会话移到项目。单次性的记忆会回到写下它的会话，没有会话则归档。",
  );
  const raising = toggle(
    t("Raise the priority of reusable ones to 60", "把可复用记忆的优先级提高到 60"),
    false,
    (on) => {
      raise = on;
    },
  );
  return [
    h("p.muted", null, effect),
    h("ul.list", null, review.verdicts.map(row)),
    leftOut(review),
    h(".row.ends", null, raising, h(".row.end.grow", null, button(t("Discard", "放弃"), discard), apply)),
  ];
}
