// Drag and drop within the page. Whatever can be dragged must also have a way by click.

import { change } from "./feedback.js";

/** @type {{sort: string, value: any} | undefined} */
let dragged;

export function isDragging() {
  return dragged !== undefined;
}

/** @template {HTMLElement} E @param {E} element @param {string} sort @param {() => any} value */
export function draggable(element, sort, value) {
  element.draggable = true;
  element.addEventListener("dragstart", (event) => {
    event.stopPropagation();
    event.dataTransfer?.setData("text/plain", "");
    dragged = { sort, value: value() };
    document.body.dataset.dragging = sort;
  });
  element.addEventListener("dragend", end);
  return element;
}

/** @template {HTMLElement} E @param {E} element @param {Record<string, (value: any) => unknown>} takes By sort. */
export function dropTarget(element, takes) {
  element.dataset.takes = Object.keys(takes).join(" ");
  element.addEventListener("dragover", (event) => {
    if (!dragged || !takes[dragged.sort]) return;
    event.preventDefault();
    element.classList.add("over");
  });
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", (event) => {
    const [take, value] = [dragged && takes[dragged.sort], dragged?.value];
    if (!take) return;
    event.preventDefault();
    event.stopPropagation();
    end();
    void change(() => take(value));
  });
  return element;
}

function end() {
  dragged = undefined;
  delete document.body.dataset.dragging;
  for (const element of document.querySelectorAll(".over")) element.classList.remove("over");
}
