// Questions that were sent and are not in the record yet. The tab keeps them, so a reload or a failure loses none.
import { stream } from "./api.js";
import { reason } from "./format.js";
import { randomName } from "./place.js";
import { tabStore } from "./storage.js";

const APPROVAL_SECONDS = 300;
// A browser has about six connections for all its tabs. A turn goes on without its own.
const HOLD_MS = 10_000;

/** @type {Set<string>} */
export const inFlight = new Set();

/** @param {string} [key] selects one session's. @returns {Sent[]} */
export function outbox(key) {
  return (tabStore.get("outbox") ?? []).filter((/** @type {Sent} */ sent) => key === undefined || sent.key === key);
}

/** @param {string} id @param {Partial<Sent>} [change] is left out to remove it. */
export function amendSent(id, change) {
  tabStore.set("outbox", outbox().flatMap((sent) => (sent.id !== id ? [sent] : change ? [{ ...sent, ...change }] : [])));
}

/** The record has a question trimmed, and without its secrets. @param {string} typed @param {string} recorded */
function isRecordOf(typed, recorded) {
  const [bare, kept] = [typed, recorded].map((text) => text.replace(/[\s\x85]/g, ""));
  const parts = kept.split("[redacted]");
  return bare === kept || (parts.length > 1 && bare.startsWith(parts[0]) && bare.endsWith(parts[parts.length - 1]) && parts.every((part) => bare.includes(part)));
}

/** Removes the question that a turn has begun with. @param {string} key @param {Entry} entry @param {string} [id] */
export function settle(key, { type, seq, data }, id) {
  if (type !== "turn.started") return;
  const earlier = outbox(key).filter((sent) => sent.seq < seq);
  const begun = earlier.find((sent) => (id ? sent.id === id : isRecordOf(sent.question.message, data.question)));
  if (begun) earlier.forEach((sent) => amendSent(sent.id, sent === begun ? undefined : { seq }));
}

/** @param {string} key @param {number} seq is the session's last event that is known. @param {Question} question */
export async function sendQuestion(key, seq, question) {
  const id = randomName(20);
  tabStore.set("outbox", [...outbox(), { id, key, seq, question, since: Date.now() }]);
  inFlight.add(id);
  dispatchEvent(new Event("asked"));
  const signal = AbortSignal.timeout(HOLD_MS);
  const body = { ...question, session: key, approvalSeconds: APPROVAL_SECONDS };
  try {
    for await (const { name, data } of stream("v1/turns", { method: "POST", body, signal, headers: { "X-Request-Id": id } })) {
      if (name === "turn" && data.error) throw new Error(data.error.message);
      if (name === "turn.started") settle(key, data, id);
      if (name === "turn.started" || name === "waiting") break;
    }
  } catch (error) {
    if (!signal.aborted) amendSent(id, { error: reason(error) });
  }
  inFlight.delete(id);
  dispatchEvent(new Event("asked"));
}
