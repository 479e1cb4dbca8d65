// Written by `memoryd setup opencode`. It points into the memoryd package, and does no harm once that is gone.
const settings = {};

export const Memoryd = (opencode) =>
  import(settings.plugin).then((plugin) => plugin.hooks(opencode, settings)).catch(() => ({}));
