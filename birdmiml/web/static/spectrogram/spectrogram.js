// The zoomable spectrogram. It is tiled, so its cost does not depend on the recording's length.

import { Notice } from "../components/basics.js";
import { fetchJson } from "../lib/api.js";
import { clamp, formatOffset, toCssPercent } from "../lib/format.js";
import { useElementSize, useTimeout } from "../lib/hooks.js";
import { html, joinClasses, useRef, useState } from "../lib/html.js";
import { SongLabels, WindowOutlines } from "./overlay.js";
import { Playhead, buildMediaUrl } from "./player.js";
import {
  PREFETCH_DELAY_MS,
  WINDOW_S,
  computeBoxStyle,
  computeIntervalStyle,
  getSpanS,
  isDetailed,
  listIntervalStarts,
  panView,
  zoomView,
} from "./view.js";

export const SPECTROGRAM_OWNER = "spectrogram";
const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const MIN_TICK_SPACING_PX = 80;
const MIN_DRAG_PX = 4;
const WHEEL_ZOOM_PER_PX = 0.003;
// The server samples an image that is longer than a minute.
const MIN_OVERVIEW_TILE_S = 64;
const OVERVIEW_TILES_PER_VIEW = 4;

function getTileDurationS(view) {
  if (isDetailed(view)) return WINDOW_S;
  const exponent = Math.round(Math.log2(getSpanS(view) / OVERVIEW_TILES_PER_VIEW));
  return Math.max(MIN_OVERVIEW_TILE_S, 2 ** exponent);
}

function TimeAxis({ view, width }) {
  const minStepS = (getSpanS(view) * MIN_TICK_SPACING_PX) / (width || 1);
  const stepS = TICK_STEPS_S.find((step) => step >= minStepS) ?? minStepS;
  const renderTick = (timeS) =>
    timeS >= view.start_s &&
    html`<span style=${{ left: toCssPercent((timeS - view.start_s) / getSpanS(view)) }}>
      ${formatOffset(timeS, stepS < 1 ? 1 : 0)}
    </span>`;
  return html`<div class="time-axis" aria-hidden="true">
    ${listIntervalStarts(view, stepS, view).map(renderTick)}
  </div>`;
}

function FrequencyAxis({ topHz }) {
  const stepKhz = topHz > 6000 ? 2 : 1;
  const ticksKhz = Array.from({ length: topHz / 1000 / stepKhz }, (_, index) => index * stepKhz);
  return html`<div class="frequency-axis" aria-hidden="true">
    ${ticksKhz.map((khz) => html`<span style=${{ bottom: toCssPercent((1000 * khz) / topHz) }}>${khz}</span>`)}
    <span class="unit">kHz</span>
  </div>`;
}

/** Return the pointer and wheel handlers of the plot. A drag pans, or draws a box if `onBox` is set. */
function usePointer({ view, bounds, topHz, onView, onBox, onClick }) {
  const drag = useRef(null);
  function locate({ clientX, clientY, currentTarget }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const fraction = clamp((clientX - left) / width, 0, 1);
    const frequencyHz = topHz * clamp(1 - (clientY - top) / height, 0, 1);
    return {
      clientX,
      clientY,
      fraction,
      width,
      frequencyHz,
      timeS: view.start_s + fraction * getSpanS(view),
    };
  }
  function onPointerDown(event) {
    if (event.button) return;
    drag.current = {
      origin: locate(event),
      view,
      key: event.target.closest("[data-key]")?.dataset.key,
    };
    event.currentTarget.setPointerCapture(event.pointerId);
  }
  function onPointerMove(event) {
    if (!drag.current) return;
    const [{ origin }, point] = [drag.current, locate(event)];
    const offsetPx = origin.clientX - point.clientX;
    drag.current.hasMoved ||= Math.hypot(offsetPx, origin.clientY - point.clientY) >= MIN_DRAG_PX;
    if (!drag.current.hasMoved) return;
    if (!onBox) return onView(panView(drag.current.view, offsetPx / point.width, bounds));
    const sortValues = (key) => [origin[key], point[key]].sort((a, b) => a - b);
    const [[start_s, end_s], [low_hz, high_hz]] = ["timeS", "frequencyHz"].map(sortValues);
    onBox({ start_s, end_s, low_hz, high_hz });
  }
  function onPointerUp({ shiftKey, type }) {
    const { hasMoved = false, key, origin } = drag.current ?? { hasMoved: true };
    drag.current = null;
    if (!hasMoved && type === "pointerup") onClick?.({ key, timeS: origin.timeS, shiftKey });
  }
  function onWheel(event) {
    event.preventDefault();
    const { deltaX, deltaY, shiftKey } = event;
    const { fraction, width } = locate(event);
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
      onView(panView(view, (deltaX || deltaY) / width, bounds));
    } else {
      onView(zoomView(view, Math.exp(deltaY * WHEEL_ZOOM_PER_PX), bounds, fraction));
    }
  }
  return { onPointerDown, onPointerMove, onPointerUp, onPointerCancel: onPointerUp, onWheel };
}

/**
 * Show `view` of `recording`, which the user can move within `bounds` through `onView`.
 * `windows` are responses of `api/window`. `onClick` receives { key, timeS, shiftKey }, where `key`
 * is the box key of a clicked syllable. `box` is drawn as a dashed rectangle.
 */
export function Spectrogram(properties) {
  const { recording, view, bounds, onView, onBox, onClick, box, markerS } = properties;
  const { windows = [], selectedKeys = [], focusKey, emphasisedLabel } = properties;
  const topHz = properties.topHz ?? recording.high_hz;
  const [plotRef, size] = useElementSize();
  const [error, setError] = useState(null);
  const handlers = usePointer({ view, bounds, topHz, onView, onBox, onClick });
  const tileS = getTileDurationS(view);
  // The margin covers a pan by half a view.
  const prefetchCount = isDetailed(view) ? 1 : OVERVIEW_TILES_PER_VIEW / 2;
  const marginCount = useTimeout(PREFETCH_DELAY_MS, tileS) ? prefetchCount : 0;
  const tileBounds = {
    start_s: bounds.start_s,
    end_s: Math.min(bounds.end_s, recording.duration_s),
  };
  const visibleWindows = isDetailed(view) ? windows : [];
  const overlayProperties = { view, topHz, emphasisedLabel };

  function renderTile(start_s) {
    const interval = { start_s, end_s: start_s + tileS };
    const url = buildMediaUrl("spectrogram", recording, interval);
    const style = {
      ...computeIntervalStyle(interval, view),
      height: toCssPercent(recording.high_hz / topHz),
    };
    const explainError = () =>
      fetchJson(url).catch(({ message }) => setError({ message, file: recording.file }));
    return html`<img
      key=${url}
      src=${url}
      alt=""
      style=${style}
      draggable=${false}
      onError=${explainError}
    />`;
  }

  return html`<div class="spectrogram">
    <${FrequencyAxis} topHz=${topHz} />
    <div
      ref=${plotRef}
      class=${joinClasses("plot", onBox && "drawing")}
      role="img"
      aria-label=${`Spectrogram of ${recording.file}`}
      ...${handlers}
    >
      ${listIntervalStarts(view, tileS, tileBounds, marginCount).map(renderTile)}
      ${visibleWindows.map(
        (window) =>
          html`<${WindowOutlines}
            key=${window.start_s}
            window=${window}
            selectedKeys=${selectedKeys}
            focusKey=${focusKey}
            ...${overlayProperties}
          />`,
      )}
      <${SongLabels} windows=${visibleWindows} size=${size} ...${overlayProperties} />
      ${box && html`<i class="drawn-box" style=${computeBoxStyle(box, view, topHz)} />`}
      ${markerS != null && html`<i class="marker" style=${{ left: toCssPercent((markerS - view.start_s) / getSpanS(view)) }} />`}
      <${Playhead}
        owner=${SPECTROGRAM_OWNER}
        view=${view}
        onLeave=${() => onView(panView(view, 1, bounds))}
      />
    </div>
    <${TimeAxis} view=${view} width=${size.width} />
    ${error?.file === recording.file && html`<${Notice} kind="error" message=${error.message} />`}
  </div>`;
}
