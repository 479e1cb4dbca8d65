/** Edits by id, and a new memory under "", while the page is open. @type {Map<string, {base: any, typed: Record<string, any>}>} */
export const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
