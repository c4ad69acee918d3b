import { h, icon } from "./dom.js";
import { browserStore } from "./storage.js";

document.documentElement.dataset.theme = browserStore.get("theme") ?? "";

/** Choosing the system's own theme goes back to following the system. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
  browserStore.set("theme", (document.documentElement.dataset.theme = next === system ? "" : next));
}

export function themeButton() {
  const label = "Switch between light and dark";
  return h("button", { class: "quiet square", "aria-label": label, title: label, onclick: switchTheme }, icon("theme"));
}

export function brand() {
  return h("span", "brand", icon("trail"), h("span", "name", "Spoor"));
}
