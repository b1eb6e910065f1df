// Hooks for requests, forms and keyboard shortcuts.

import { getJson } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./html.js";
import { runExclusive, store } from "./store.js";

/** Fetch `api/path` whenever it, `parameters` or `dependencies` change. Old data stays until then. */
export function useQuery(path, parameters = {}, dependencies = []) {
  const [state, setState] = useState({});
  useLayoutEffect(() => {
    let isCurrent = true;
    getJson(path, parameters).then(
      (data) => isCurrent && setState({ data }),
      (error) => isCurrent && setState({ error }),
    );
    return () => (isCurrent = false);
  }, [path, JSON.stringify(parameters), ...dependencies]);
  return { ...state, setData: (data) => setState({ data }) };
}

/** Like useState, but the value survives navigation and a reload. Setting null restores `initial`. */
export function useDraft(name, initial) {
  const key = `${store.survey?.id}/${name}`;
  const [, setRevision] = useState(0);
  const setValue = (value) => {
    sessionStorage.setItem(key, JSON.stringify(value));
    setRevision((revision) => revision + 1);
  };
  const draft = JSON.parse(sessionStorage.getItem(key));
  return [draft ?? initial, setValue, draft !== null];
}

/** Track one form's submission. `getError()` is the message that belongs to none of `fields`. */
export function useSubmission(fields = []) {
  const [{ error, isPending }, setState] = useState({});
  async function submit(action) {
    if (isPending) return;
    setState({ isPending: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error });
    }
  }
  const handleSubmit = (action) => (event) => {
    event.preventDefault();
    submit(action);
  };
  const getError = (field) =>
    (field ? error?.field === field : !fields.includes(error?.field)) && error?.message;
  return { submit, handleSubmit, getError, error, isPending };
}

/** Bind keys to `actions`, by `event.key` in lower case for letters. "Z" means Shift+Z. */
export function useKeys(actions) {
  const latestActions = useRef();
  latestActions.current = actions;
  useLayoutEffect(() => {
    const handleKeyDown = (event) => {
      const action = !isForBrowser(event) && latestActions.current?.[normaliseKey(event)];
      if (!action) return;
      event.preventDefault();
      // Auto-repeat would submit verdicts on items that were never played.
      if (!event.repeat || event.key.startsWith("Arrow")) runExclusive(action);
    };
    document.addEventListener("keydown", handleKeyDown);
    return () => document.removeEventListener("keydown", handleKeyDown);
  }, []);
}

/** Return whether `delayMs` has passed since the component was mounted, or since `key` changed. */
export function useTimeout(delayMs, key = 0) {
  const [elapsedKey, setElapsedKey] = useState(null);
  useLayoutEffect(() => {
    const timer = setTimeout(setElapsedKey, delayMs, key);
    return () => clearTimeout(timer);
  }, [key]);
  return elapsedKey === key;
}

let idCount = 0;

/** Return an element id. Those of Preact's useId repeat when the root is rendered again. */
export const useUniqueId = () => useState(() => `element-${++idCount}`)[0];

/** Return a ref for an element, and the element's size in pixels. */
export function useElementSize() {
  const ref = useRef();
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}

function normaliseKey({ key, shiftKey }) {
  if (!/^[a-z]$/i.test(key)) return key;
  return shiftKey ? key.toUpperCase() : key.toLowerCase();
}

function isForBrowser(event) {
  const { key, target } = event;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const isShortcut =
    hasModifier && key.toLowerCase() !== "z" && !event.getModifierState("AltGraph");
  const isActivation = ["Enter", " "].includes(key) && target.matches("a, button, input, summary");
  const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
  return isShortcut || isActivation || isTyping || store.dialog;
}
