// A session in a gateway, which may still grow. The page asks again and again: a stream would hold one of the browser's few connections.
import { request, rest } from "./api.js";
import { askForm, putInDraft } from "./ask.js";
import { callout, fill, h, placeholder } from "./dom.js";
import { reason } from "./format.js";
import { inFlight, outbox, sendQuestion, settle } from "./outbox.js";
import { currentPass } from "./pass.js";
import { PendingList } from "./pending.js";
import { scrollOf, sessionHref } from "./place.js";
import { SessionView } from "./session.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2000;
const EVENTS_PER_POLL = 200;

/** @param {string} key @param {AbortSignal} signal */
export async function sessionPage(key, signal) {
  if (/^\.\.?$/.test(key)) throw new Error("A browser cannot put this key in an address. Export the session with --format html instead.");
  const path = `sessions/${encodeURIComponent(key)}`;
  /** @param {number} after @param {number} limit @returns {Promise<Head>} */
  const fetchHead = (after, limit) => request(`viewer/${path}?after=${after}&limit=${limit}`, { signal });
  // A session that was begun this instant is shown without a wait, so that no key that is typed goes astray.
  const isNew = outbox(key).some((sent) => sent.seq === 0 && inFlight.has(sent.id));
  /** @type {Head} */
  let head = isNew ? { key, started: null, seq: 0, hasTurns: true, running: true } : await fetchHead(0, 0);
  /** The box asks the agent that it names. Until the session has a turn, that is its first question's. */
  let agent = outbox(key)[0]?.question.agent;
  const agentLabel = h("span", "agent");

  const view = new SessionView({ head, read, link: sessionHref, again: (question) => ask(question) });
  const [trouble, notice, controls] = [h("div", { role: "alert" }), h("div"), h("div", "slot")];
  const stop = h("button", { type: "button", onclick: () => cancel("") }, "Stop");
  const form = askForm(key, (question) => ask({ ...question, agent }), signal);
  form.controls.append(agentLabel);
  const pending = new PendingList(key, { stop: cancel, edit });
  fill(view.slot, controls, notice, trouble, pending.element);

  /** @param {number} first @param {number} last */
  async function read(first, last) {
    const { entries = [], started } = await fetchHead(first - 1, last - first + 1);
    if (started?.sessionId !== head.started?.sessionId) throw new Error("This session has been deleted.");
    entries.forEach((entry) => settle(key, entry));
    return entries;
  }

  /** @param {Question} question */
  function ask(question) {
    sendQuestion(key, head.seq, question);
    view.element.scrollIntoView({ block: "start" });
  }

  /** @param {Question} question */
  function edit(question) {
    putInDraft(head.started ? key : "", question);
    if (!head.started) location.hash = "#/new";
  }

  /** @param {string} id is "" for all of the session's work. */
  async function cancel(id) {
    const { children } = head;
    try {
      const { cancelled } = await request(`v1/${path}/cancel?request=${id}`, { method: "POST" });
      if (cancelled === 0 && !id && !children && view.isInTurn) fill(notice, callout("warn", "This turn cannot be stopped from here. Stop it where it was started."));
    } catch (error) {
      fill(notice, callout("bad", reason(error)));
    }
    dispatchEvent(new Event("asked"));
  }

  /** @param {Set<string>} unanswered are the requests that were on their way when the head was asked for. */
  function draw(unanswered) {
    const { started, running, children, requests = [] } = head;
    const isAbsent = !started && !running && outbox(key).length === 0;
    const isOwn = (started?.sender ?? "") === currentPass()?.sender;
    const takesQuestions = started ? (head.hasTurns || running) && !started.parent && isOwn : outbox(key).length > 0 || form.element.isConnected && !isAbsent;
    view.setRunning(running, takesQuestions);
    agent = view.agent ?? agent;
    fill(agentLabel, agent && `to ${agent}`);
    stop.hidden = !running && !children;
    stop.title = running ? "" : "Stop the children that are still working";
    const shown = takesQuestions ? form.element : isAbsent ? absent : stop;
    if (controls.firstChild !== shown) fill(controls, shown);
    if (takesQuestions && !form.controls.contains(stop)) form.controls.append(stop);
    if (stop.hidden) fill(notice);
    pending.draw(head, (id) => requests.includes(id) || unanswered.has(id) || inFlight.has(id), view.isInTurn);
  }

  async function poll() {
    const unanswered = new Set(inFlight);
    const before = head;
    do {
      head = await fetchHead(view.seq, EVENTS_PER_POLL);
      if (head.started?.sessionId !== view.sessionId) {
        await view.restart(head);
        continue;
      }
      for (const entry of head.entries ?? []) {
        settle(key, entry);
        view.add(entry);
      }
    } while (view.seq < head.seq);
    draw(unanswered);
    if (head.running !== before.running || !before.started !== !head.started) dispatchEvent(new Event("changed"));
    if (head.entries?.some(({ type, data }) => data.needsApproval || type === "tool.approval")) dispatchEvent(new Event("held"));
  }

  async function watch() {
    let isDue = false;
    addEventListener("asked", () => (isDue = true), { signal });
    for (let isFailing = false; !signal.aborted; ) {
      if (!isDue) await rest(!isFailing && (head.running || head.children || inFlight.size > 0) ? BUSY_POLL_MS : IDLE_POLL_MS, signal, "asked");
      isDue = false;
      const failure = await poll().then(() => "", reason);
      if (failure) pending.draw(head, (id) => inFlight.has(id) || !outbox(key).some((sent) => sent.id === id && sent.error), view.isInTurn);
      if (isFailing !== (isFailing = Boolean(failure))) fill(trouble, failure && callout("warn", failure, " Trying again."));
    }
  }

  const absent = placeholder("No such session", h("p", "", h("code", "", key), " is not in the record. It may have been deleted."), h("a", { class: "button", href: "#/" }, "All sessions"));
  await view.showBackTo(scrollOf("page")?.seq ?? Infinity);
  draw(new Set(inFlight));
  watch();
  return view.element;
}
