// The calls that wait for a person's decision. They show above every page.
import { request, rest } from "./api.js";
import { callout, fill, h, icon } from "./dom.js";
import { moment, reason } from "./format.js";
import { sessionHref } from "./place.js";

const HELD_POLL_MS = 2000;
// When cards come or go, another one's button may now lie under the pointer.
const SETTLE_MS = 600;

/** @param {AbortSignal} signal */
export function approvalsBar(signal) {
  const bar = h("section", { class: "approvals", "aria-label": "Calls that wait for approval", "aria-live": "polite" });
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map();
  let settling = 0;

  /** @param {Held[]} calls */
  function draw(calls) {
    const gone = [...cards.keys()].filter((id) => !calls.some((call) => call.id === id));
    const come = calls.filter((call) => !cards.has(call.id));
    if (gone.length + come.length === 0) return;
    for (const id of gone) {
      cards.get(id)?.remove();
      cards.delete(id);
    }
    for (const call of come) cards.set(call.id, bar.appendChild(approvalCard(call)));
    const buttons = bar.querySelectorAll("button");
    buttons.forEach((button) => (button.disabled = true));
    clearTimeout(settling);
    settling = setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLE_MS);
  }

  (async () => {
    for (; !signal.aborted; await rest(HELD_POLL_MS, signal, "held")) {
      await request("v1/approvals", { signal }).then(({ approvals }) => draw(approvals), () => {}); // the list tells of a gateway that is away
    }
  })();
  return bar;
}

/** @param {Held} call */
function approvalCard({ id, session, name, args, expires, mayApprove }) {
  const status = h("div");
  /** @param {boolean} approved */
  async function decide(approved) {
    try {
      await request(`v1/approvals/${id}`, { method: "POST", body: { approved } });
      dispatchEvent(new Event("held"));
    } catch (error) {
      fill(status, callout("bad", reason(error)));
    }
  }
  return h("div", "approval",
    h("p", "", icon("person"), " Session ", h("a", { href: sessionHref(session) }, session), " asks to call ", h("strong", "mono", name), " with:"),
    h("pre", { tabindex: "0" }, JSON.stringify(args, null, 2)),
    h("div", "actions",
      mayApprove && h("button", { class: "primary", onclick: () => decide(true) }, "Approve"),
      h("button", { onclick: () => decide(false) }, "Refuse"),
      h("span", "aside", !mayApprove && "Only the gateway’s owner may approve it. ", "With no decision it is refused at ", moment(expires, true), ".")),
    status);
}
