// The panel that shows a citation's lines beside the answer, or below it on a narrow screen.
import { h, icon } from "./dom.js";

let closeBeside = () => {};

/** @param {HTMLElement} opener gets the focus back. @param {Content} content */
export function showBeside(opener, content) {
  closeBeside();
  const back = () => {
    closeBeside();
    opener.focus();
  };
  const close = h("button", { class: "quiet square", "aria-label": "Close", title: "Close", onclick: back }, icon("cross"));
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === "Escape" && back();
  const panel = h("aside", { class: "beside", "aria-label": "Cited lines", onkeydown }, h("header", "", h("h2", "", "Cited lines"), close), content);
  /** Opening or closing reflows the answer, and the citation should stay where it is. @param {() => void} change */
  const steadily = (change) => {
    const top = opener.getBoundingClientRect().top;
    change();
    (opener.closest(".frame > main") ?? window).scrollBy(0, opener.getBoundingClientRect().top - top);
  };
  steadily(() => opener.closest(".page")?.append(panel));
  opener.classList.add("selected");
  opener.scrollIntoView({ block: "nearest" });
  close.focus({ preventScroll: true });
  closeBeside = () => {
    closeBeside = () => {};
    opener.classList.remove("selected");
    steadily(() => panel.remove());
  };
}
