// Saving, undoing and styling verdicts.

import { postJson, refreshLabels } from "./api.js";
import { formatCount } from "./format.js";
import { useLayoutEffect } from "./html.js";
import { runExclusive, showToast, store, updateStore } from "./store.js";

export const UNKNOWN = "unknown";
const MAX_NEIGHBOUR_OCTAVES = 0.25;
const MAX_NEIGHBOUR_DISTANCE_S = 1.5;
const HISTORY_EVENT = "verdicthistory";

export const getBoxKey = (box) =>
  [box.file, box.start_s, box.end_s, box.low_hz, box.high_hz].join("|");
export const isSameBox = (first, second) => getBoxKey(first) === getBoxKey(second);

export const formatVerdict = (labelText) => (labelText === UNKNOWN ? "not a bird" : labelText);
const describeStep = ({ label_text, boxes }) =>
  `${formatVerdict(label_text)}, ${formatCount(boxes.length, "syllable")}`;
const incrementRevision = () => updateStore({ verdictRevision: store.verdictRevision + 1 });

/** Save one `answer` for all `syllables` and return its label text, such as "not Wren". */
export async function saveVerdicts(answer, species, syllables) {
  const body = { answer, species, syllables, model: store.labels.model };
  const step = await postJson("verdicts", body).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  const messages = [
    step.boxes.length && `Saved: ${describeStep(step)}`,
    step.n_kept && `Your earlier name is kept for ${formatCount(step.n_kept, "syllable")}`,
  ];
  showToast(messages.filter(Boolean).join(". "));
  if (species !== UNKNOWN && !store.labels.colours.has(species)) await refreshLabels();
  incrementRevision();
  return step.label_text;
}

async function changeHistory(action, verb, inverse) {
  const step = await postJson(action);
  if (!step.boxes.length) return showToast(`Nothing to ${action}`);
  showToast(`${verb}: ${describeStep(step)}`, { action: inverse });
  incrementRevision();
  // A listener adds a promise to `updates` for the time that it needs to show the step.
  const detail = { ...step, isUndo: action === "undo", updates: [] };
  dispatchEvent(new CustomEvent(HISTORY_EVENT, { detail }));
  await Promise.all(detail.updates);
}

export const undoVerdict = () =>
  changeHistory("undo", "Undone", { text: "Redo", run: () => runExclusive(redoVerdict) });
export const redoVerdict = () => changeHistory("redo", "Redone");

/** Return the CSS class of a verdict with `labelText` on a syllable that has `label`. */
export function getVerdictClass(labelText, label) {
  if (!labelText) return "";
  if (labelText === "unsure") return "unsure";
  if (labelText === label) return "right";
  return labelText === `not ${label}` ? "wrong" : "other";
}

/** In a chorus, a chain of unnamed syllables can be of several birds, so only neighbours count. */
function isSimilarNeighbour(syllable, focus) {
  const pitchRatio = (syllable.low_hz + syllable.high_hz) / (focus.low_hz + focus.high_hz);
  return (
    syllable.label === focus.label &&
    Math.abs(Math.log2(pitchRatio)) <= MAX_NEIGHBOUR_OCTAVES &&
    Math.abs(syllable.start_s - focus.start_s) <= MAX_NEIGHBOUR_DISTANCE_S
  );
}

/** A syllable with a different verdict is excluded, so that a song's verdict cannot overwrite it. */
export const isInSong = (syllable, focus) =>
  syllable.song === focus.song &&
  (!syllable.verdict || syllable.verdict === focus.verdict) &&
  (syllable.name !== UNKNOWN || isSimilarNeighbour(syllable, focus));

/** Call `handler` with { boxes, label_text, isUndo } after each undo or redo, and wait for it. */
export function useHistory(handler) {
  useLayoutEffect(() => {
    const listener = ({ detail }) => detail.updates.push(handler(detail));
    addEventListener(HISTORY_EVENT, listener);
    return () => removeEventListener(HISTORY_EVENT, listener);
  });
}
