// Every element of the viewer is made here, and a string only ever becomes a text node.

// Control characters are invisible, and direction overrides can make code read as something else.
const DECEPTIVE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** @param {string} text */
export function visible(text) {
  return text.replace(DECEPTIVE, (c) => `⟨U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);
}

/**
 * Makes an element. A string in the place of the attributes is its class.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Record<string, string | boolean | ((event: any) => void)>} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = "", ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value) element.setAttribute(name, value === true ? "" : visible(value));
  }
  add(element, content);
  return element;
}

/** @param {Element} parent @param {Content} content */
export function add(parent, content) {
  if (Array.isArray(content)) content.forEach((part) => add(parent, part));
  else if (content instanceof Node) parent.append(content);
  else if (content || content === 0) parent.append(visible(String(content)));
}

/** @param {Element} parent @param {Content[]} content */
export function fill(parent, ...content) {
  parent.replaceChildren();
  add(parent, content);
}

/**
 * Makes a disclosure whose body is built when it is first opened.
 * @param {string} className @param {Content} summary @param {() => Content} body
 */
export function disclosure(className, summary, body, open = false) {
  const element = h("details", className, h("summary", "", summary));
  const build = () => element.childElementCount === 1 && element.append(h("div", "body", body()));
  element.addEventListener("toggle", build);
  if ((element.open = open)) build();
  return element;
}

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";

/** @type {Record<string, string>} */
const ICONS = {
  ban: `${RING}M3.6 3.6l8.8 8.8`,
  check: "m3 8.5 3.2 3.2L13 4.5",
  child: "M4 2.5V7a3 3 0 0 0 3 3h6m-3-3 3 3-3 3",
  clip: "m12.8 7.6-4.9 4.9a3 3 0 0 1-4.3-4.3l5-5a2 2 0 0 1 2.9 2.9l-5 5a1 1 0 0 1-1.4-1.4l4.5-4.5",
  copy: "M5.5 5.5h8v8h-8ZM10.5 3.5v-1h-8v8h1",
  cross: "m4 4 8 8m0-8-8 8",
  dash: "M4 8h8",
  dot: "M8 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4Z",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8ZM8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3Z",
  leave: "M6.5 2.5h-3v11h3M7 8h7m-3-3 3 3-3 3",
  model: "M2.5 3h11v8H7l-3 2.5V11H2.5Z",
  person: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5ZM3 13.5c.5-2.3 2.5-3.5 5-3.5s4.5 1.2 5 3.5",
  plus: "M8 3v10M3 8h10",
  redo: "M3 3v4h4M3.3 7a5 5 0 1 1 .7 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9Zm3.3 7.8 3.2 3.2",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  text: "M3 4h10M3 8h10M3 12h6",
  theme: `${RING}M8 2v12M10 2.5v11M12 3.5v9`,
  tool: "m3 4.5 3.5 3.5L3 11.5M8.5 12H13",
  trail: "M3.2 12.8h.01M7.3 8.7a.7.7 0 1 0 0 1.4.7.7 0 0 0 0-1.4ZM11.6 2.7a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3Z",
  warning: "M8 2.2 1.8 13.3h12.4ZM8 6.5v3M8 11.4h.01",
};

/** @param {string} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** @param {string} tone @param {Content[]} content */
export function callout(tone, ...content) {
  return h("div", `callout ${tone}`, icon("warning"), h("div", "", content));
}

/** What a page shows when it has nothing else. @param {string} title @param {Content[]} content */
export function placeholder(title, ...content) {
  return h("div", "placeholder", h("h2", "", title), content);
}

/** @param {string} text */
export function busy(text) {
  return h("p", { class: "busy", role: "status" }, icon("spinner"), text);
}
