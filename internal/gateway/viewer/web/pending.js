// The questions of the outbox, as a session's page shows them.
import { request } from "./api.js";
import { callout, fill, h } from "./dom.js";
import { duration } from "./format.js";
import { amendSent, outbox, sendQuestion } from "./outbox.js";
import { withCode } from "./proof.js";
import { badge } from "./verdict.js";

const SLOW_START_MS = 2000;

export class PendingList {
  element = h("div", "turns pending");
  /** @type {Map<string, {element: HTMLElement, note: HTMLElement, state: string, slow?: string}>} */
  #cards = new Map();
  #key;
  #actions;

  /** @param {string} key @param {{stop: (id: string) => void, edit: (question: Question) => void}} actions */
  constructor(key, actions) {
    this.#key = key;
    this.#actions = actions;
  }

  /** @param {Head} head @param {(id: string) => boolean} isAlive @param {boolean} isBehind says that another turn is running. */
  draw(head, isAlive, isBehind) {
    const all = outbox(this.#key);
    for (const [id, card] of this.#cards) {
      if (all.some((sent) => sent.id === id)) continue;
      card.element.remove();
      this.#cards.delete(id);
    }
    for (const sent of all) {
      const state = isAlive(sent.id) ? "waiting" : "unasked";
      const card = this.#cards.get(sent.id) ?? { element: h("article", "turn"), note: h("p"), state: "" };
      if (!card.state) this.element.prepend(card.element);
      if (card.state !== state) fill(card.element, h("div", "verdict plain", badge(state), card.note), this.#body(sent, head, state));
      this.#cards.set(sent.id, Object.assign(card, { state }));
      const waited = Date.now() - sent.since;
      if (state === "waiting" && !isBehind && waited > SLOW_START_MS && card.slow === undefined) {
        card.slow = "";
        slowServers(sent.question.agent ?? head.started?.agent ?? "").then((names) => (card.slow = names));
      }
      const awaited = isBehind ? "the turn before this one" : card.slow ? `the server ${card.slow} to start` : "the turn to start";
      fill(card.note, state === "waiting" ? `For ${awaited}. ${waited > 1000 ? duration(waited) : ""}` : "It is not in the record, and nothing is working on it.");
    }
  }

  /** @param {Sent} sent @param {Head} head @param {string} state */
  #body({ id, question, error }, head, state) {
    /** @param {string} label @param {() => void} then */
    const taking = (label, then) => h("button", {
      onclick: () => {
        if (!outbox().some((sent) => sent.id === id)) return; // a second click
        amendSent(id);
        then();
        dispatchEvent(new Event("asked"));
      },
    }, label);
    return h("div", "exchange",
      h("h2", { class: "question long", dir: "auto" }, question.message),
      h("p", "facts", question.agent && h("span", "", `agent ${question.agent}`), question.attachments?.map(({ name }) => h("code", "", name))),
      h("div", "outcome",
        state === "unasked" && error && callout("bad", withCode(error)),
        h("div", "actions", state === "waiting"
          ? h("button", { onclick: () => this.#actions.stop(id) }, "Withdraw")
          : [taking("Ask again", () => sendQuestion(this.#key, head.seq, question)), taking("Edit", () => this.#actions.edit(question))])));
  }
}

/** @param {string} agent */
async function slowServers(agent) {
  /** @type {{servers: Server[]}} */
  const { servers } = await request(`viewer/tools?agent=${encodeURIComponent(agent)}`).catch(() => ({ servers: [] })); // then no name is given
  return servers.filter((server) => server.state === "starting").map((server) => server.name).join(", ");
}
