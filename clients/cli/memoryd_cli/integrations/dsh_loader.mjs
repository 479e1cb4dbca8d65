// Written by `memoryd setup dsh`. dsh 0.1 does not boot if a plugin's file is missing, so it loads this one,
// which outlives the memoryd package.
const entry = "PLUGIN_URL";

const plugin = await import(entry).catch((error) => {
  console.error(`memoryd: memory is off. Run \`memoryd setup dsh\` again. ${error.message}`);
  return { name: "memoryd", apply() {} };
});

export default { ...plugin };
