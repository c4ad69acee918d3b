import { h, icon } from "./dom.js";

/** Reads or writes a setting. A browser may refuse to keep any. @param {string} name @param {string} [value] */
export function setting(name, value) {
  try {
    if (value) localStorage.setItem(`spoor.${name}`, value);
    else if (value === "") localStorage.removeItem(`spoor.${name}`);
    return localStorage.getItem(`spoor.${name}`) ?? "";
  } catch {
    return value ?? "";
  }
}

document.documentElement.dataset.theme = setting("theme");

/** Choosing the system's own theme goes back to following the system. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = setting("theme", next === system ? "" : next);
}

export function themeButton() {
  const label = "Switch between light and dark";
  return h("button", { class: "quiet square", "aria-label": label, title: label, onclick: switchTheme }, icon("theme"));
}

export function brand() {
  return h("span", "brand", icon("trail"), "Spoor");
}
