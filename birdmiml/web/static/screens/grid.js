// The review grid: a screenful of one species or sound type.

import { Button, Placeholder, Swatch } from "../components/basics.js";
import { pickSpecies } from "../components/species-picker.js";
import { getJson } from "../lib/api.js";
import { clamp, formatCount } from "../lib/format.js";
import { useElementSize, useKeys } from "../lib/hooks.js";
import { html, joinClasses, useLayoutEffect, useState } from "../lib/html.js";
import { runExclusive, showToast, store } from "../lib/store.js";
import {
  UNKNOWN,
  formatVerdict,
  getVerdictClass,
  isSameBox,
  saveVerdicts,
  useHistory,
} from "../lib/verdicts.js";
import { playbackOptions, togglePlayback } from "../spectrogram/player.js";
import { Tile, getTileKey, playTile } from "../spectrogram/tile.js";
import { EndOfQueue } from "./queue.js";

const MIN_TILE_WIDTH_PX = 150;
const MIN_TILE_HEIGHT_PX = 120;
const MAX_COLUMNS = 8;
const MAX_ROWS = 4;
// A repeated Enter must not pass a grid that the user has had no time to see.
const MIN_VIEWING_MS = 1500;

const getLabelText = (tile) => tile.verdictHistory.at(-1) ?? "";

export function LabelGrid({ queueName, label, description }) {
  const [containerRef, size] = useElementSize();
  // `tiles` are the items of `api/grid`, each with a `verdictHistory` of label texts.
  const [state, setState] = useState({ focusIndex: 0 });
  const { tiles, focusIndex, columnCount, rowCount } = state;

  /** Load as many tiles as fit without scrolling, so that none can be passed unseen. */
  async function loadNextGrid() {
    const columnCount = clamp(Math.floor(size.width / MIN_TILE_WIDTH_PX), 2, MAX_COLUMNS);
    const rowCount = clamp(Math.floor(size.height / MIN_TILE_HEIGHT_PX), 1, MAX_ROWS);
    const { items } = await getJson("grid", { label, limit: columnCount * rowCount });
    const nextTiles = items.map((item) => ({ ...item, verdictHistory: [] }));
    const gridIndex = (state.gridIndex ?? -1) + 1;
    const loadTimeMs = performance.now();
    setState({ tiles: nextTiles, focusIndex: 0, columnCount, rowCount, gridIndex, loadTimeMs });
  }
  useLayoutEffect(() => {
    if (size.width) loadNextGrid().catch((error) => setState({ error }));
  }, [size.width > 0]);

  function focusTile(index, { play = false } = {}) {
    const nextIndex = tiles[index] ? index : focusIndex;
    setState({ ...state, focusIndex: nextIndex });
    if (play) playTile(tiles[nextIndex]);
  }

  /** Save `answer` for `targetTiles`. Returns false if `species` is null (a cancelled dialog). */
  async function submitVerdict(targetTiles, answer, species) {
    if (!species) return false;
    const boxes = targetTiles.flatMap(({ focus, syllables }) =>
      syllables.map((syllable) => ({
        ...syllable,
        queue: isSameBox(syllable, focus) ? queueName : "",
      })),
    );
    const labelText = boxes.length ? await saveVerdicts(answer, species, boxes) : "";
    if (labelText) for (const tile of targetTiles) tile.verdictHistory.push(labelText);
    return true;
  }

  async function submitFocusedTile(answer, getSpecies = () => label) {
    if (await submitVerdict([tiles[focusIndex]], answer, await getSpecies()))
      focusTile(focusIndex + 1);
  }

  async function submitRemainingTiles(answer, getSpecies = () => label) {
    const remainingTiles = tiles.filter((tile) => !getLabelText(tile));
    const unseenTile = remainingTiles.find((tile) => !tile.image);
    if (unseenTile) throw new Error(`Not saved. ${unseenTile.error}`);
    // Naming opens a dialog, which a repeated key cannot confirm.
    if (getSpecies !== pickSpecies && performance.now() - state.loadTimeMs < MIN_VIEWING_MS) {
      return showToast("This grid is new and was not passed. Look at it first.");
    }
    if (await submitVerdict(remainingTiles, answer, await getSpecies())) await loadNextGrid();
  }

  useHistory(({ boxes, isUndo, label_text }) => {
    const changedTiles = tiles?.filter(({ focus }) => boxes.some((box) => isSameBox(box, focus)));
    if (changedTiles?.length !== 1) return loadNextGrid();
    if (isUndo) changedTiles[0].verdictHistory.pop();
    else changedTiles[0].verdictHistory.push(label_text);
    focusTile(tiles.indexOf(changedTiles[0]));
  });

  // Each entry is [key, button text, action, button kind].
  const bindings = store.labels.model
    ? [
        ["y", "Right", () => submitFocusedTile("right"), "right"],
        ["n", "Wrong", () => submitFocusedTile("wrong"), "wrong"],
        ["o", "Other species…", () => submitFocusedTile("other", pickSpecies), "other"],
        ["x", "Not a bird", () => submitFocusedTile("other", () => UNKNOWN)],
        ["u", "Unsure", () => submitFocusedTile("unsure")],
        ["Enter", "The rest are right", () => submitRemainingTiles("right"), "primary"],
      ]
    : [
        ["n", "Leave this one out", () => submitFocusedTile("unsure")],
        ["o", "Name this one…", () => submitFocusedTile("other", pickSpecies), "other"],
        ["x", "The rest are not birds", () => submitRemainingTiles("other", () => UNKNOWN)],
        ["Enter", "Name the rest…", () => submitRemainingTiles("other", pickSpecies), "primary"],
      ];
  const moveFocus = (step) => focusTile(focusIndex + step, { play: playbackOptions.autoplay });
  const hasTiles = tiles?.length > 0;
  useKeys(
    hasTiles && {
      ...Object.fromEntries(bindings.map(([key, , action]) => [key, action])),
      " ": () => togglePlayback(() => playTile(tiles[focusIndex])),
      ArrowLeft: () => moveFocus(-1),
      ArrowRight: () => moveFocus(1),
      ArrowUp: () => moveFocus(-columnCount),
      ArrowDown: () => moveFocus(columnCount),
    },
  );

  const renderTile = (tile, index) =>
    html`<${Tile}
      key=${`${state.gridIndex}/${getTileKey(tile)}`}
      tile=${tile}
      tabindex="-1"
      className=${joinClasses(getVerdictClass(getLabelText(tile), label), index === focusIndex && "focus")}
      onPlay=${() => runExclusive(() => focusTile(index, { play: true }))}
    >
      <span>${formatVerdict(getLabelText(tile))}</span><small>${tile.focus.score.toFixed(2)}</small>
    <//>`;
  const renderButton = ([key, text, action, kind]) =>
    html`<${Button}
      kind=${kind}
      shortcut=${key.length > 1 ? key : key.toUpperCase()}
      disabled=${!hasTiles}
      action=${action}
      >${text}<//
    >`;
  return html`
    <div class="question">
      <h2>
        ${store.labels.model ? "Are these all " : "Which species is "}<${Swatch} label=${label} /><b
          >${label}</b
        >?
      </h2>
      ${hasTiles && html`<span class="position muted">${formatCount(tiles.length, "song")} in this grid</span>`}
      <p class="muted">
        Click a tile or use the arrows to listen. Mark the exceptions, then press Enter.
      </p>
    </div>
    <div
      ref=${containerRef}
      class=${joinClasses("grid", hasTiles && "fitted")}
      style=${{ "--columns": columnCount, "--rows": rowCount }}
    >
      ${!tiles && html`<${Placeholder} query=${state} />`} ${hasTiles && tiles.map(renderTile)}
      ${tiles?.length === 0 && html`<${EndOfQueue} hasShownItems=${state.gridIndex > 0} description=${description} />`}
    </div>
    <div class="row">${bindings.map(renderButton)}</div>
  `;
}
