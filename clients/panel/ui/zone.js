import { call } from "../daemon.js";
import { t } from "../language.js";
import { href } from "../route.js";
import { h } from "./dom.js";
import { live } from "./live.js";

/** Names the zone of the page's dates, which may not be the browser's. */
export function zoneNote() {
  return live(["settings.changed"], async () => {
    const { timezone } = await call("clock.get").catch(() => ({}));
    const link = h("a", { href: href("settings", { q: "timezone" }) }, timezone);
    return timezone && h("small", null, t("Time zone: ", "时区："), link);
  });
}
