// Coming back from a memory returns to the same place in the list.

const MEMORY = /^#\/(memory|new)\b/;
const PATIENCE_MS = 3_000;
let left = { hash: "", y: 0 };
history.scrollRestoration = "manual";

/** @param {string} oldURL @param {() => void} show Draws the new address. */
export function showInPlace(oldURL, show) {
  const [from, to] = [new URL(oldURL).hash, location.hash];
  if (!MEMORY.test(from)) left = { hash: from, y: scrollY };
  show();
  scrollTo(0, 0);
  if (!MEMORY.test(from) || to !== left.hash) return;
  const until = performance.now() + PATIENCE_MS;
  const settle = () => {
    if (location.hash !== to || scrollY > 0) return;
    if (document.querySelector("main .live[aria-busy]") && performance.now() < until)
      requestAnimationFrame(settle);
    else scrollTo(0, left.y);
  };
  settle();
}
