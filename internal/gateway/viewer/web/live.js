// A session in a gateway, which may still grow.
import { Refusal, request, rest, sessionHref, stream } from "./api.js";
import { askForm } from "./ask.js";
import { callout, fill, h } from "./dom.js";
import { reason } from "./format.js";
import { SessionView } from "./session.js";

const IDLE_POLL_MS = 2000;

/** @param {string} key @param {AbortSignal} signal @param {() => void} changed is called when a turn begins or ends. */
export async function sessionPage(key, signal, changed) {
  if (/^\.\.?$/.test(key)) throw new Error("A browser cannot put this key in an address. Export the session with --format html instead.");
  const path = `sessions/${encodeURIComponent(key)}`;
  /** @param {number} first @param {number} last */
  const read = async (first, last) => (await request(`v1/${path}/events?after=${first - 1}&limit=${last - first + 1}`, { signal })).events;
  /** @type {Head} */
  const head = await request(`viewer/${path}`, { signal });
  const view = new SessionView({ head, read, link: sessionHref });
  const trouble = h("div", { role: "alert" });
  const stop = h("button", { type: "button", hidden: !head.running, onclick: cancel }, "Stop");
  let wake = () => {};
  const takesQuestions = head.hasTurns && !head.started.parent;
  fill(view.slot, takesQuestions ? askForm(key, () => wake(), stop) : stop, trouble);
  await view.showEarlier();

  function cancel() {
    request(`v1/${path}/cancel`, { method: "POST" }).then(
      ({ cancelled }) => cancelled === 0 && view.running && fill(trouble, callout("warn", "This gateway did not start the turn. Stop it where it was started.")),
      (error) => fill(trouble, callout("bad", reason(error))));
  }

  /** @param {boolean} running */
  function setRunning(running) {
    view.setRunning(running);
    stop.hidden = !running;
  }

  async function follow() {
    for await (const { name, data } of stream(`v1/${path}/events?after=${view.seq}`, { signal })) {
      if (name === "idle") {
        setRunning(false);
        return fill(trouble);
      }
      if (!data.type || data.seq !== view.seq + 1) continue;
      setRunning(true);
      view.add(data);
      if (name === "turn.started" || name === "turn.ended") changed();
    }
  }

  // Turns may also be started elsewhere, and a stream may break, so the page keeps looking.
  async function watch() {
    for (let failing = false; !signal.aborted; ) {
      const woken = new Promise((resolve) => (wake = () => resolve(undefined)));
      try {
        const isNews = (await read(view.seq + 1, view.seq + 1)).length > 0;
        if (failing) fill(trouble);
        failing = false;
        if (isNews || view.running) await follow();
      } catch (error) {
        failing = true;
        if (error instanceof Refusal && error.status === 404) return fill(view.slot, callout("warn", "This session has been deleted."));
        fill(trouble, callout("warn", error instanceof Refusal ? reason(error) : "The connection broke.", " Trying again."));
      }
      await Promise.race([woken, rest(IDLE_POLL_MS, signal)]);
    }
  }

  watch();
  return view.element;
}
