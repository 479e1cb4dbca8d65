import { live } from "./live.js";

const POLL_MS = 15_000;

/** A live part for what no notice tells of, so it also looks now and then. @param {Parameters<typeof live>[1]} draw */
export function watched(draw) {
  const element = live(["run.finished", "settings.changed"], draw);
  const timer = setInterval(() => {
    if (!element.isConnected) clearInterval(timer);
    else if (!document.hidden) void element.redraw();
  }, POLL_MS);
  return element;
}
