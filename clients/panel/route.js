// Addresses are `#/view/id?name=value`, so that Back and a reload keep the place.

/** @typedef {{view: string, id: string, query: URLSearchParams}} Route */

/** @returns {Route} */
export function current() {
  const [path = "", query] = location.hash.slice(2).split("?");
  const [view, id = ""] = path.split("/");
  return { view: view || "home", id, query: new URLSearchParams(query) };
}

/** @param {string} path @param {Record<string, string> | URLSearchParams} [query] */
export function href(path, query) {
  const text = new URLSearchParams(query).toString();
  return `#/${path}${text && `?${text}`}`;
}

/** @param {string} path @param {Record<string, string> | URLSearchParams} [query] */
export function go(path, query) {
  location.hash = href(path, query);
}

/** Keep a view's state in the address without drawing it again. @param {URLSearchParams} query */
export function remember(query) {
  const { view, id } = current();
  history.replaceState(null, "", href(id ? `${view}/${id}` : view, query));
}

/** @type {string | undefined} */
let lastList;
addEventListener("hashchange", ({ oldURL }) => {
  const hash = new URL(oldURL).hash || href("home");
  if (!/^#\/(memory|new)\b/.test(hash)) lastList = hash;
});

/** The view that a memory was opened from, as it was left. */
export function back() {
  return lastList || href("board");
}
