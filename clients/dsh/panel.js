// The panel under /memoryd/ of dsh's web server. The child checks Host, Origin and the token; this only carries.

import { once } from "node:events";
import http from "node:http";
import { pipeline } from "node:stream";
import { PanelServer } from "./panel-server.js";
import { reason, safely } from "./safely.js";
import { addClientScript } from "./web-page.js";

const PREFIX = "/memoryd";

/**
 * @param {import("./types.js").Context} ctx
 * @param {import("./home.js").Home} home
 * @param {string[]} command What runs `memoryd`.
 */
export function servePanel(ctx, home, command) {
  // A profile with no web page never provides these.
  ctx.inject(["webServer", "connection", "loader"], (web) =>
    safely(async () => {
      const server = new PanelServer(home, command);
      /** @type {import("./types.js").Handler} */
      const handler = (request, response) =>
        forward(request, response, server, web.connection).catch((error) =>
          refuse(response, 502, `memoryd's panel is not running: ${reason(error)}`),
        );
      web.effect(() => () => server.close());
      web.effect(() => web.webServer.register({ kind: "prefix", path: PREFIX, handler }));
      await addClientScript(web);
    }),
  );
}

/**
 * @param {http.IncomingMessage} request
 * @param {http.ServerResponse} response
 * @param {PanelServer} server
 * @param {import("./types.js").WebContext["connection"]} connection
 */
async function forward(request, response, server, connection) {
  const rejection = connection.requestRejection?.(request);
  if (rejection)
    return refuse(response, rejection, "dsh refused this request; open the link that it printed");
  const { pathname, search } = new URL(request.url ?? "", "http://localhost");
  if (pathname === PREFIX) return void response.writeHead(308, { location: `${PREFIX}/${search}` }).end();

  const { socketPath, token } = await server.address();
  if (response.destroyed) return;
  // How the browser treats its connection says nothing of ours.
  const headers = { ...request.headers, connection: "keep-alive" };
  // dsh's login stands in for our token.
  if (connection.requestRejection) headers.authorization = `Bearer ${token}`;
  const path = pathname.slice(PREFIX.length) + search;
  const onward = http.request({
    socketPath,
    path,
    method: request.method,
    headers,
    setHost: false,
    agent: false,
  });
  onward.on("error", () => {});
  response.on("close", () => onward.destroy());
  // Ending a body of known length is an empty write, which fails if the child has replied and closed by then.
  request.pipe(onward, { end: !Number(request.headers["content-length"]) });

  const [reply] = /** @type {[http.IncomingMessage]} */ (await once(onward, "response"));
  const { connection: _childsHop, ...replyHeaders } = reply.headers;
  response.writeHead(reply.statusCode ?? 502, replyHeaders);
  pipeline(reply, response, () => {});
}

/** @param {http.ServerResponse} response @param {number} status @param {string} message */
function refuse(response, status, message) {
  if (response.headersSent) return void response.destroy();
  if (response.req.headers.accept?.includes("text/html")) {
    return void response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(message);
  }
  const error = { message, data: { type: status === 502 ? "offline" : "refused" } };
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
}
