// Getting web/client.js into dsh's page. dsh looks for it beside a plugin's file, and ours is loaded through another.

import { readFile } from "node:fs/promises";

const ID = "dsh-memoryd-web";
const ROUTE = "/memoryd-client.js";
const MANIFEST_OF_0_1 = /<script>window\.__DSH_BOOT__ = \{"rev":"\w+","entries":\[[^<]+(?=\]\}<\/script>)/;

/** @param {import("./types.js").WebContext} web */
export async function addClientScript(web) {
  const { loader, webServer } = web;
  const script = await readFile(new URL("web/client.js", import.meta.url));
  const entry = await loader.create({ name: new URL("web/index.js", import.meta.url).href });
  web.effect(() => () => loader.store[entry] && loader.remove(entry));

  // dsh 0.1 finds no package by its path, so there the script is added to the page's list of them.
  /** @type {import("./types.js").Handler} */
  const handler = (_, response) =>
    response.writeHead(200, { "content-type": "text/javascript", "cache-control": "no-cache" }).end(script);
  const row = JSON.stringify({ id: ID, url: ROUTE, rev: "0" });
  /** @param {string} html */
  const withRow = (html) => (html.includes(`"${ID}"`) ? html : html.replace(MANIFEST_OF_0_1, `$&,${row}`));
  web.effect(() => webServer.register({ kind: "exact", path: ROUTE, handler }));
  web.effect(() => webServer.tapIndex(withRow));
}
