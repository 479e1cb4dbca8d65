// The project that the page is looking at.

import { call } from "./daemon.js";
import { t } from "./language.js";

const NO_DIRECTORY = "(no directory)";

/** @type {{id: string, name: string, aliases: string[], off: boolean, isolated: boolean, memories: number, messages: number}[]} */
export let projects = [];
let chosen = localStorage.getItem("memoryd.project") ?? "";

export async function loadProjects() {
  /** @type {typeof projects} */
  const listed = (await call("project.list")).projects;
  // Any change from this page makes that one, though nobody asked for it.
  projects = listed.filter(
    ({ name, memories, messages }) => name !== NO_DIRECTORY || memories + messages > 0,
  );
  if (!projects.some(({ id }) => id === chosen)) chosen = "";
}

/** Empty for all projects. */
export function chosenProject() {
  return chosen;
}

/** @param {string} id */
export function chooseProject(id) {
  chosen = id;
  localStorage.setItem("memoryd.project", id);
}

/** Parameters for a method that lists. */
export function place() {
  return chosen ? { project: chosen } : { scope: "all" };
}

/** With its folder, if another has the same name. @param {string | null | undefined} id */
export function projectName(id) {
  if (!id) return t("Global", "全局");
  const project = projects.find((each) => each.id === id);
  if (!project) return id.slice(0, 8);
  const { name, aliases } = project;
  if (name === NO_DIRECTORY) return t("No directory", "无目录");
  if (!projects.some((other) => other !== project && other.name === name)) return name;
  const folder = aliases.map((alias) => /^(?:dir|git):(.+?)(?:\/\.git)?$/.exec(alias)?.[1]).find(Boolean);
  return `${name} (${folder ?? id.slice(0, 8)})`;
}

/** @returns {[string, string][]} */
export function projectChoices() {
  return projects.map(({ id }) => [id, projectName(id)]);
}
