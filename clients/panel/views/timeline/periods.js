// What an episode is called, from the period that it covers.

import { locale, t } from "../../language.js";
import { minute, term } from "../../words.js";

const DAY_MS = 86_400_000;
let byWeeks = true;

/** @param {boolean} on Whether months and years are made of whole weeks. */
export function chooseWeeks(on) {
  byWeeks = on;
}

/** @param {string} level */
export function levelName(level) {
  return level === "session" ? t("Conversation", "对话") : term(level);
}

/**
 * A roll-up's stored title only repeats its period, so the period is said in the reader's language.
 * @param {any} episode
 */
export function naming({ title, level, bucket, at }) {
  const period = periodName(level, bucket ?? "");
  if (!period) return { title: title || minute(at), when: title && minute(at) };
  const days = byWeeks && ["month", "year"].includes(level) ? wholeWeeks(bucket) : "";
  return title && !title.includes(bucket) ? { title, when: days || period } : { title: period, when: days };
}

/** A week belongs to the month of its Monday. @param {string} bucket Of a month or a year. */
function wholeWeeks(bucket) {
  const [year = 0, month] = bucket.split("-").map(Number);
  const mondayFrom = (/** @type {number} */ day) => day + ((8 - new Date(day).getUTCDay()) % 7) * DAY_MS;
  return range(
    mondayFrom(Date.UTC(year, (month ?? 1) - 1)),
    mondayFrom(Date.UTC(year, month ?? 12)) - DAY_MS,
  );
}

/** @param {number} first @param {number} last */
function range(first, last) {
  const days = format({ year: "numeric", month: "short", day: "numeric" });
  const isOneYear = new Date(first).getUTCFullYear() === new Date(last).getUTCFullYear();
  const end = isOneYear ? format({ month: "short", day: "numeric" }) : days;
  // The built-in range falls back on bare numbers in Chinese.
  return t(days.formatRange(first, last), `${days.format(first)} – ${end.format(last)}`);
}

/** @param {string} level @param {string} bucket */
function periodName(level, bucket) {
  const [, year, week] = /^(\d{4})-W(\d\d)$/.exec(bucket) ?? [];
  if (level === "week" && year) {
    // 4 January is always in the first ISO week.
    const fourth = new Date(`${year}-01-04`);
    const monday = fourth.getTime() + (7 * (Number(week) - 1) - ((fourth.getUTCDay() + 6) % 7)) * DAY_MS;
    return range(monday, monday + 6 * DAY_MS);
  }
  /** @type {Record<string, Intl.DateTimeFormatOptions>} */
  const shapes = {
    year: { year: "numeric" },
    month: { year: "numeric", month: "long" },
    day: { dateStyle: "full" },
  };
  const first = /^\d{4}(-\d\d){0,2}$/.test(bucket) ? Date.parse(bucket) : Number.NaN;
  return shapes[level] && !Number.isNaN(first) ? format(shapes[level]).format(first) : "";
}

/** A bucket is a date and no instant, so the reader's zone must not shift it. @param {Intl.DateTimeFormatOptions} shape */
function format(shape) {
  return new Intl.DateTimeFormat(locale(), { ...shape, timeZone: "UTC" });
}
