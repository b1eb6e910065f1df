// The state that all screens share. Every update renders the whole page.

const JOB_RELOAD_INTERVAL_MS = 5000;

export const NO_LABELS = { model: "", species: [], colours: new Map(), commonNames: new Map() };

export const store = {
  // The latest response of `api/state`; `survey` is undefined until it arrives.
  survey: undefined,
  job: null,
  connectionError: "",
  labels: NO_LABELS,
  // Incremented whenever a verdict is saved, undone or redone.
  verdictRevision: 0,
  toast: null,
  dialog: null,
};

let renderPage = () => {};
let pendingCount = 0;
let isActionPending = false;

export const setRenderer = (render) => (renderPage = render);

export function updateStore(changes) {
  Object.assign(store, changes);
  renderPage();
}

/** Show a transient message, optionally with an `action` of { text, run }. */
export const showToast = (text, options = {}) => updateStore({ toast: { text, ...options } });
export const showError = (error) => showToast(error.message, { isError: true });

/** Mark the page as busy until `promise` settles, and return its result. */
export async function trackPending(promise) {
  pendingCount += 1;
  document.body.dataset.busy = true;
  try {
    return await promise;
  } finally {
    pendingCount -= 1;
    // A timeout lets the caller render, and start any request that depends on this one.
    setTimeout(() => (document.body.dataset.busy = pendingCount > 0));
  }
}

/** Run `action`, or discard it if another is pending: it would apply to an outdated screen. */
export async function runExclusive(action) {
  if (isActionPending) return;
  isActionPending = true;
  try {
    await trackPending((async () => action())());
  } catch (error) {
    showError(error);
  } finally {
    isActionPending = false;
  }
}

/** Show the dialog `Component`. Resolves to the value that it passes to its `onClose`. */
export function openDialog(Component, properties = {}) {
  return new Promise((resolve) => {
    const onClose = (value = null) => {
      updateStore({ dialog: null });
      resolve(value);
    };
    updateStore({ dialog: { Component, properties: { ...properties, onClose } } });
  });
}

export const getColour = (label) => store.labels.colours.get(label) ?? "#999999";
export const isJobRunning = () => store.job?.state === "running";

/** Return a value that changes with the results, but only at intervals while a job writes them. */
export const getResultsVersion = () =>
  isJobRunning() ? Math.floor(Date.now() / JOB_RELOAD_INTERVAL_MS) : store.survey.version;
