// What the daemon has been doing in the background, and what it is going to do.

import { t } from "../../language.js";
import { button, heading } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { zoneNote } from "../../ui/zone.js";
import { curation } from "./curation.js";
import { forecast } from "./forecast.js";
import { attention, health } from "./health.js";
import { runs } from "./runs.js";
import { machines } from "./sync.js";
import { tidying } from "./tidy.js";
import { tokens } from "./tokens.js";

/** @param {import("../../route.js").Route} route */
export function activity({ query }) {
  const [tidy, curator] = [tidying(), curation(query)];
  return h(
    ".stack.activity",
    null,
    heading(
      t("Activity", "活动"),
      t("Background work in every project, and what it costs.", "所有项目的后台工作及其花费。"),
      button(t("Curate", "AI 整理"), curator.offer, { icon: "folder" }),
      button(t("Tidy now", "立即整理"), tidy.start, { look: "primary", icon: "spark" }),
    ),
    attention(),
    tidy.report,
    curator.element,
    h(
      ".activity-columns",
      null,
      h(".stack", null, runs(), forecast()),
      h(".stack", null, tokens(), machines(), health()),
    ),
    zoneNote(),
  );
}
