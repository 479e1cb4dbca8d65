// Light or dark: the system's, the reader's choice, or dsh's when the page is inside it.

export const embedded = new URLSearchParams(location.search).has("embed") && parent !== window;

const FROM_DSH = {
  "--page": "--dsw-alias-bg-base",
  "--surface": "--dsw-alias-bg-layer-1",
  "--text": "--dsw-alias-label-primary",
  "--muted": "--dsw-alias-label-secondary",
  "--line": "--dsw-alias-border-l2",
  // Its brand colour is that of its text, in which a link or a choice would not stand out.
  "--accent": "--dsw-alias-state-business-primary",
  "--danger": "--dsw-alias-state-error-primary",
  "--font": "--dsw-font-family",
};
const root = document.documentElement;
const systemDark = matchMedia("(prefers-color-scheme: dark)");

export function followTheme() {
  if (embedded) {
    new MutationObserver(copyDsh).observe(parent.document.body, { attributes: true });
    copyDsh();
  } else {
    systemDark.addEventListener("change", applyOwn);
    applyOwn();
  }
}

export function switchTheme() {
  localStorage.setItem("memoryd.theme", root.dataset.theme === "dark" ? "light" : "dark");
  applyOwn();
}

function applyOwn() {
  root.dataset.theme = localStorage.getItem("memoryd.theme") ?? (systemDark.matches ? "dark" : "light");
}

function copyDsh() {
  const { body } = parent.document;
  root.dataset.theme = body.hasAttribute("data-ds-dark-theme") ? "dark" : "light";
  const style = parent.getComputedStyle(body);
  for (const [ours, theirs] of Object.entries(FROM_DSH)) {
    root.style.setProperty(ours, style.getPropertyValue(theirs));
  }
}
