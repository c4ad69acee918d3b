// An answer, from the tree that the gateway parsed. Only the kinds named here become elements, and nothing loads from elsewhere.
import { h, icon } from "./dom.js";

/** @type {Record<string, keyof HTMLElementTagNameMap>} */
const TAGS = {
  Emphasis: "em", Strong: "strong", Strikethrough: "del", ListItem: "li", Blockquote: "blockquote", ThematicBreak: "hr", TableBody: "tbody", TableRow: "tr",
};

/** @param {Part} part @returns {Part[]} */
const flattened = (part) => [part, ...(part.parts ?? []).flatMap(flattened)];

/** Returns what an answer may have taken from the cited lines: its code, and its plain words that hold a digit. @param {Part} part @returns {string[]} */
export function quotesOf({ kind, text = "", parts = [] }) {
  if (kind === "CodeSpan" || kind === "CodeBlock") return parts.flatMap((part) => (part.kind ? [] : (part.text ?? "").split("\n")));
  return kind === "Mark" ? [] : [...(text.match(/[\w.:/-]*\d(?:[\w.:/-]*\w)?/g) ?? []), ...parts.flatMap(quotesOf)];
}

/** Returns an address if following it can only open a page or a mail. @param {string} address */
function followable(address) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && ["http:", "https:", "mailto:"].includes(url.protocol) ? url : undefined;
}

/** @param {Part} tree @param {(mark: Mark, text: string) => Content} marked */
export function answerView(tree, marked = (_, text) => text) {
  /** @param {Part} part @returns {Content} */
  function build(part, cell = /** @type {"td" | "th"} */ ("td")) {
    const { kind, text = "", detail = "", mark, parts = [] } = part;
    const inner = parts.map((one) => build(one, kind === "TableHeader" ? "th" : "td"));
    if (mark) return text ? marked(mark, text) : [" ", marked(mark, text)];
    switch (kind) {
      case "Paragraph": return h("p", { dir: "auto" }, inner);
      case "Heading": return h(Number(detail) <= 2 ? "h3" : "h4", { dir: "auto" }, inner);
      case "CodeSpan": return parts.length === 1 && inner[0] instanceof Node ? inner : h("code", "", inner);
      case "CodeBlock": return h("pre", "", inner);
      case "Caption": return h("span", "fence-label", inner);
      case "List": return detail ? h("ol", { start: detail }, inner) : h("ul", "", inner);
      case "Table": return h("div", { class: "table", tabindex: "0" }, h("table", "", inner));
      case "TableHeader": return h("thead", "", h("tr", "", inner));
      case "TableCell": return h(cell, `align-${detail}`, inner);
      case "Image": return ["[image: ", inner, "]", h("span", "address", ` (${detail})`)];
      case "Link": return linkView(part, inner);
    }
    return kind && Object.hasOwn(TAGS, kind) ? h(TAGS[kind], "", inner) : [text, inner];
  }
  return h("div", "answer", build(tree));
}

/** A link always shows where it leads. A citation in it stays a button of its own. @param {Part} link @param {Content} inner */
function linkView(link, inner) {
  const url = followable(link.detail ?? "");
  const marks = flattened(link).filter((part) => part.mark);
  if (!url) return [inner, marks.length === 0 && h("span", "address", ` (${link.detail ?? ""})`)];
  const attributes = { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" };
  const where = url.host || url.pathname;
  return marks.length > 0 ? [inner, h("span", "address", " (", h("a", attributes, where), ")")] : [h("a", attributes, inner), h("span", "address", ` (${where})`)];
}

/** @param {{tone: string, icon: string, state: string}} look @param {string} text @param {(button: HTMLElement) => void} open */
export function citeButton({ tone, icon: name, state }, text, open) {
  const button = h("button", { class: `cite ${tone}`, title: `${state}. Show the lines`, onclick: () => open(button) }, icon(name), text);
  return button;
}
