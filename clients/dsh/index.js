// memoryd's plugin for DeepSeek Harness. It only carries messages: all memory logic is in the daemon.

import { Daemon } from "./daemon.js";
import { Home } from "./home.js";
import { lendModels } from "./lending.js";
import { tellAtMoments } from "./moments.js";
import { servePanel } from "./panel.js";
import { supplyPrompt } from "./prompt.js";
import { Publisher } from "./publisher.js";
import { relayTools } from "./tools.js";
import { publishTurns } from "./turns.js";

export const name = "memoryd";
export const inject = ["systemPrompt", "tools"];

/**
 * @param {import("./types.js").Context} ctx
 * @param {{command?: string[], home?: string}} [config]
 */
export async function apply(ctx, config) {
  if (!["", "0"].includes(process.env.MEMORYD_OFF ?? "")) return;
  const home = new Home(config?.home);
  const command = config?.command ?? ["memoryd"];
  const daemon = new Daemon(home, command);
  const publisher = new Publisher(home);
  ctx.effect(() => () => {
    daemon.close();
    publisher.close();
  });
  publishTurns(ctx, publisher);
  supplyPrompt(ctx, daemon, home);
  tellAtMoments(ctx, daemon, home);
  lendModels(ctx, home);
  servePanel(ctx, home, command);
  await relayTools(ctx, daemon, home);
}
