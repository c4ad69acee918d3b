// Who is signed in. Tabs share one pass, and a tab never goes on under another person's.
import { browserStore, tabStore } from "./storage.js";

/** The pass under which this tab shows its pages. @type {Pass | undefined} */
let tabPass;

/** The browser's pass. One that has expired keeps only its sender. @returns {Pass | undefined} */
export const sharedPass = () => browserStore.get("signin");

/** @param {Pass} pass */
export const holderOf = (pass) => pass.sender || "the owner";

export function currentPass() {
  followOtherTabs();
  return tabPass;
}

/** Takes up the browser's pass, and drops what another person left in this tab. It reports whether there was any. */
export function adoptPass() {
  const shared = sharedPass();
  const last = tabStore.get("sender");
  const wasAnothers = last !== undefined && last !== shared?.sender;
  if (wasAnothers) tabStore.clear();
  tabPass = shared?.pass ? shared : undefined;
  if (tabPass) tabStore.set("sender", tabPass.sender);
  return wasAnothers;
}

/** Replaces the browser's pass. Only the old one's digest stays, which can end it and do nothing else. @param {Pass | undefined} pass */
export function keepPass(pass) {
  const old = sharedPass();
  if (old?.pass) browserStore.set("revoke", [...revocations(), old.digest]);
  browserStore.set("signin", pass);
  followOtherTabs("");
}

export function expire() {
  browserStore.set("signin", { sender: tabPass?.sender });
  followOtherTabs();
}

/** @returns {string[]} */
export const revocations = () => browserStore.get("revoke") ?? [];

/** @param {string} digest */
export const revoked = (digest) => browserStore.set("revoke", revocations().filter((other) => other !== digest));

function followOtherTabs(why = "The sign-in was ended or changed in another tab.") {
  const [shared, sender] = [sharedPass(), tabPass?.sender ?? tabStore.get("sender")];
  const isSamePerson = shared?.sender === sender;
  if (!tabPass && (isSamePerson || sender === undefined)) return;
  tabPass = isSamePerson && shared?.pass ? shared : undefined;
  if (tabPass) return;
  // After an expiry the place and the drafts stay, for the same person to come back to.
  if (!isSamePerson) tabStore.clear();
  const detail = { forget: !isSamePerson, why: isSamePerson ? "Your sign-in has ended. It lasts eight hours, or until the gateway stops." : why };
  dispatchEvent(new CustomEvent("signedout", { detail }));
}

// A page that the browser had frozen has missed the storage events.
for (const name of ["storage", "pageshow", "visibilitychange"]) addEventListener(name, () => followOtherTabs());
