// What the browser keeps. It may refuse to keep anything, and then values last as long as the page.

/** @param {() => Storage} area */
function keeper(area) {
  /** @type {Map<string, any>} */
  const unsaved = new Map();
  return {
    /** @param {string} name */
    get(name) {
      try {
        const text = unsaved.has(name) ? JSON.stringify(unsaved.get(name)) : (area().getItem(`spoor.${name}`) ?? "");
        return text === "dark" || text === "light" ? text : JSON.parse(text); // the first release kept the theme unquoted
      } catch {
        return undefined;
      }
    },
    /** @param {string} name @param {unknown} [value] is left out to remove it. */
    set(name, value) {
      try {
        area().removeItem(`spoor.${name}`);
        if (value !== undefined) area().setItem(`spoor.${name}`, JSON.stringify(value));
        unsaved.delete(name);
      } catch {
        unsaved.set(name, value);
      }
    },
    clear() {
      unsaved.clear();
      try {
        Object.keys(area()).filter((name) => name.startsWith("spoor.")).forEach((name) => area().removeItem(name));
      } catch {
        // Nothing was kept.
      }
    },
  };
}

/** All tabs share this. */
export const browserStore = keeper(() => localStorage);

/** This is one tab's own, and outlasts a reload. */
export const tabStore = keeper(() => sessionStorage);
