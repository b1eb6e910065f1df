// The state of a review queue: its items, the window in view, and the selected syllables.

import { getJson } from "../lib/api.js";
import { clamp } from "../lib/format.js";
import { useLayoutEffect, useState } from "../lib/html.js";
import { trackPending } from "../lib/store.js";
import { getBoxKey, isInSong, isSameBox, saveVerdicts, useHistory } from "../lib/verdicts.js";
import { buildMediaUrl, playBoxes, playbackOptions } from "../spectrogram/player.js";
import { SPECTROGRAM_OWNER } from "../spectrogram/spectrogram.js";
import { PREFETCH_DELAY_MS, WINDOW_S } from "../spectrogram/view.js";

const MIN_VIEW_S = 2;
const INITIAL_STATE = {
  items: [],
  itemIndex: 0,
  hasMore: true,
  selectsWholeSong: true,
  toggled: [],
};

/** Load the recording and the window of `box`, and focus its syllable. */
async function loadPage(box) {
  const { file, start_s } = box;
  const { recording, ...window } = await getJson("window", { file, start_s, with_recording: true });
  const focus = window.syllables.find((syllable) => isSameBox(syllable, box));
  if (!focus) throw new Error("The results have changed. Reload this page.");
  // A syllable can extend beyond the end of its window.
  const lastEndS = Math.max(window.end_s, ...window.syllables.map((syllable) => syllable.end_s));
  const endS = Math.max(Math.min(lastEndS, recording.duration_s), window.start_s + MIN_VIEW_S);
  const bounds = { start_s: window.start_s, end_s: endS };
  return { recording, window, focus, bounds, view: bounds, toggled: [] };
}

function prefetchImage({ file, version, start_s }) {
  const windowStartS = Math.floor(start_s / WINDOW_S) * WINDOW_S;
  const interval = { start_s: windowStartS, end_s: windowStartS + WINDOW_S };
  new Image().src = buildMediaUrl("spectrogram", { file, version, analysed: true }, interval);
}

/** `toggled` holds the syllables that shift-clicks have added to the selection or removed. */
function getSelection({ window, focus, selectsWholeSong, toggled }) {
  const isSelected = (syllable) =>
    syllable === focus ||
    (selectsWholeSong && isInSong(syllable, focus)) !== toggled.includes(syllable);
  return focus ? window.syllables.filter(isSelected) : [];
}

const playSelection = (state) => playBoxes(SPECTROGRAM_OWNER, state.recording, getSelection(state));

export function useQueue(queueName, labelFilter) {
  const [state, setState] = useState(INITIAL_STATE);
  const { items, itemIndex, hasMore, focus, toggled } = state;
  const [item, selection] = [items[itemIndex], getSelection(state)];
  const isItemFocused = Boolean(focus) && isSameBox(focus, item);
  // The syllable to judge, and the label to verify for it.
  const target = isItemFocused ? { ...focus, ...item } : focus;

  function update(changes, { play = false } = {}) {
    const nextState = { ...state, ...changes };
    setState(nextState);
    if (play && nextState.focus) playSelection(nextState);
  }

  /** Show item `index` of `queueItems`, fetching more if they are exhausted. */
  async function showItem(queueItems, index, { box, play } = {}) {
    const changes = { items: queueItems, itemIndex: index, isLoaded: true, focus: null };
    if (!queueItems[index] && hasMore) {
      const response = await getJson(`queues/${queueName}`, { label: labelFilter });
      const knownKeys = new Set(queueItems.map((known) => getBoxKey(known) + known.label));
      const newItems = response.items.filter(
        (other) => !knownKeys.has(getBoxKey(other) + other.label),
      );
      changes.items = [...queueItems, ...newItems];
      changes.hasMore = response.has_more && newItems.length > 0;
    }
    const shownItem = changes.items[index];
    if (shownItem?.version) prefetchImage(shownItem);
    update({ ...changes, ...(shownItem && (await loadPage(box ?? shownItem))) }, { play });
  }

  /** Return the syllable of the selection that counts towards precision, if any. */
  function findSampledSyllable() {
    const sampled =
      selection.find((syllable) => isSameBox(syllable, item)) ?? (queueName === "sample" && focus);
    // A verdict on another label than the model's says nothing about the model's precision.
    return sampled?.assigned_label === target.label ? sampled : null;
  }

  /** Save `answer` for the selection. A null `species` (a cancelled dialog) saves nothing. */
  async function submitVerdict(answer, species) {
    if (!species) return;
    const { label, score } = target;
    const sampled = findSampledSyllable();
    const boxes = selection.map((syllable) => ({
      ...syllable,
      label,
      score: syllable === focus ? score : syllable.score,
      queue: syllable === sampled ? queueName : "",
    }));
    await saveVerdicts(answer, species, boxes);
    const wasSelected = (other) => selection.some((syllable) => isSameBox(syllable, other));
    const remainingItems = items.filter(
      (other, index) => index <= itemIndex || other.label !== label || !wasSelected(other),
    );
    const isAnswered = wasSelected(item);
    await showItem(remainingItems, itemIndex + isAnswered, {
      play: isAnswered && playbackOptions.autoplay,
    });
  }

  useHistory(({ boxes, isUndo }) => {
    const isChanged = (other) => boxes.some((box) => isSameBox(other, box));
    const changedIndex = items.findLastIndex(
      (other, index) => index <= itemIndex && isChanged(other),
    );
    if (changedIndex >= 0) return showItem(items, changedIndex + (isUndo ? 0 : 1));
    const changedSyllable = focus && state.window.syllables.find(isChanged);
    if (changedSyllable) return showItem(items, itemIndex, { box: changedSyllable });
    // The step was made elsewhere. Insert it, so that the user sees what has changed.
    return showItem(items.toSpliced(itemIndex, 0, boxes[0]), itemIndex).catch(() => {});
  });
  useLayoutEffect(() => {
    trackPending(showItem([], 0)).catch((error) => update({ error }));
  }, []);
  const nextItem = items[itemIndex + 1];
  useLayoutEffect(() => {
    const timer = nextItem?.version && setTimeout(prefetchImage, PREFETCH_DELAY_MS, nextItem);
    return () => clearTimeout(timer);
  }, [nextItem]);

  return {
    ...state,
    target,
    selection,
    isItemFocused,
    submitVerdict,
    position: `Song ${itemIndex + 1} of ${items.length}${hasMore ? "+" : ""} in this queue`,
    moveInQueue: (step) =>
      showItem(items, clamp(itemIndex + step, 0, items.length), { play: playbackOptions.autoplay }),
    focusSyllable: (syllable) => update({ focus: syllable ?? focus, toggled: [] }, { play: true }),
    toggleSyllable: (syllable) =>
      update({
        toggled: toggled.includes(syllable)
          ? toggled.filter((other) => other !== syllable)
          : [...toggled, syllable],
      }),
    toggleWholeSong: () => update({ selectsWholeSong: !state.selectsWholeSong, toggled: [] }),
    playSelection: () => playSelection(state),
    setView: (view) => setState((latest) => ({ ...latest, view })),
  };
}
