// The project that the page is looking at.

import { call } from "./daemon.js";
import { t } from "./language.js";

/** @type {{id: string, name: string, memories: number}[]} */
export let projects = [];
let chosen = localStorage.getItem("memoryd.project") ?? "";

export async function loadProjects() {
  projects = (await call("project.list")).projects;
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

/** @param {string | null | undefined} id */
export function projectName(id) {
  if (!id) return t("Global", "全局");
  const name = projects.find((project) => project.id === id)?.name ?? id.slice(0, 8);
  return name === "(no directory)" ? t("No directory", "无目录") : name;
}

/** @returns {[string, string][]} */
export function projectChoices() {
  return projects.map(({ id }) => [id, projectName(id)]);
}
