// dsh sends a package's client.js to the browser only while the package is loaded as a plugin.

export const name = "memoryd-web";

export function apply() {}
