// The daemon, through whichever host serves this page.

import { t } from "./language.js";

export class DaemonError extends Error {
  /** @param {string} type @param {string} message @param {string} [field] */
  constructor(type, message, field) {
    super(message);
    this.type = type;
    this.field = field;
  }
}

/** @param {string} method @param {object} [params] @returns {Promise<any>} */
export function call(method, params = {}) {
  return post("rpc", JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
}

/** @param {string} route @param {string | Blob} body @returns {Promise<any>} */
export async function post(route, body) {
  const headers = { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json" };
  const response = await fetch(route, { method: "POST", headers, body }).catch(() => {
    throw new DaemonError("offline", t("The panel's server has stopped.", "面板服务已停止。"));
  });
  if (response.status === 401) {
    throw new DaemonError("refused", t("You are signed out. Reload the page.", "登录已失效，请刷新页面。"));
  }
  const reply = await response.json().catch(() => ({ error: { message: `HTTP ${response.status}` } }));
  const { error } = reply;
  if (error) throw new DaemonError(error.data?.type ?? "internal", error.message, error.data?.field);
  return reply.result;
}

/** It has an event named `notice`, whose detail is the topic. */
export const notices = new EventTarget();

/** @param {string} topic */
export function announce(topic) {
  notices.dispatchEvent(new CustomEvent("notice", { detail: topic }));
}

export function listen() {
  /** @type {EventSource | undefined} */
  let events;
  // A browser allows a host six connections, so a page that is out of sight gives its own back.
  const follow = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource("events");
    events.onmessage = (event) => announce(JSON.parse(event.data).topic);
  };
  document.addEventListener("visibilitychange", follow);
  follow();
}
