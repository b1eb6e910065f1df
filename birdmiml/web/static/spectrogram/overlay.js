// Syllable outlines and song labels, drawn over a spectrogram.

import { toCssPercent } from "../lib/format.js";
import { html, joinClasses, useMemo } from "../lib/html.js";
import { getColour, store } from "../lib/store.js";
import { UNKNOWN, formatVerdict, getBoxKey, getVerdictClass } from "../lib/verdicts.js";
import { getBoundingBox } from "./player.js";
import { WINDOW_S, computeIntervalStyle, getSpanS, overlapsView } from "./view.js";

const OUTLINE_CELLS = 32;
// The label of a smaller song goes at the top edge, where it hides no sound.
const MIN_INLINE_SIZE = 3;
const LABEL_HEIGHT_PX = 21;
const LABEL_CHARACTER_WIDTH_PX = 6.6;
const LABEL_PADDING_PX = 18;

/** Return the SVG path of a syllable, in milliseconds from `originS` and negative hertz. */
function buildOutlinePath({ start_s, end_s, low_hz, high_hz, outline: [lows, highs] }, originS) {
  const columns = [...highs.keys()].filter((column) => highs[column]);
  const toPoint = (edges) => (column) => {
    const timeS = start_s + ((end_s - start_s) * column) / (highs.length - 1);
    const frequencyHz = low_hz + ((high_hz - low_hz) * edges[column]) / OUTLINE_CELLS;
    return `${(1000 * (timeS - originS)).toFixed(1)},${-Math.round(frequencyHz)}`;
  };
  const points = [...columns.map(toPoint(highs)), ...columns.reverse().map(toPoint(lows))];
  return points.length ? `M${points.join(" ")}Z` : "";
}

const computeArea = (box) => getSpanS(box) * (box.high_hz - box.low_hz);

/** The outlines of one window. They are rebuilt only if they change, so that panning is fast. */
export function WindowOutlines({ window, view, topHz, selectedKeys, focusKey, emphasisedLabel }) {
  const outlines = useMemo(() => {
    const renderOutline = (syllable) => {
      const { name, verdict, label } = syllable;
      const [key, path] = [getBoxKey(syllable), buildOutlinePath(syllable, window.start_s)];
      const className = joinClasses(
        "syllable",
        selectedKeys.includes(key) && "selected",
        key === focusKey && "focus",
        (name === UNKNOWN || (emphasisedLabel && name !== emphasisedLabel)) && "faint",
        getVerdictClass(verdict, label),
      );
      return html`<g class=${className} data-key=${key} style=${{ color: getColour(name) }}>
        <title>${verdict ? `${name}; your verdict: ${formatVerdict(verdict)}` : name}</title>
        <path class="halo" d=${path} /><path d=${path} />
      </g>`;
    };
    // Smaller syllables come later, so that they receive the clicks where outlines overlap.
    const syllables = window.syllables.toSorted((a, b) => computeArea(b) - computeArea(a));
    return html`<svg
      viewBox=${`0 ${-topHz} ${1000 * WINDOW_S} ${topHz}`}
      preserveAspectRatio="none"
    >
      ${syllables.map(renderOutline)}
    </svg>`;
  }, [window, topHz, selectedKeys.join(), focusKey, emphasisedLabel, store.labels]);
  return html`<div class="outlines" style=${computeIntervalStyle(window, view)}>${outlines}</div>`;
}

function listSongs(windows) {
  return windows.flatMap(({ syllables }) => {
    const named = syllables.filter(({ name }) => name !== UNKNOWN);
    return [...new Set(named.map(({ song }) => song))].map((songIndex) => {
      const members = named.filter(({ song }) => song === songIndex);
      const isVerified = members.some((syllable) => syllable.is_verified);
      return {
        ...getBoundingBox(members),
        name: members[0].name,
        isVerified,
        size: members.length,
      };
    });
  });
}

/** One label above or below each song. Larger songs take precedence where labels would overlap. */
export function SongLabels({ windows, view, topHz, size, emphasisedLabel }) {
  const placedLabels = [];
  const getPriority = (song) => song.size + 1000 * (song.name === emphasisedLabel);
  const songs = listSongs(windows).filter((song) => overlapsView(song, view));
  for (const song of songs.sort((a, b) => getPriority(b) - getPriority(a))) {
    const text = song.isVerified ? `${song.name} ✓` : song.name;
    const width = text.length * LABEL_CHARACTER_WIDTH_PX + LABEL_PADDING_PX;
    const startPx = ((song.start_s - view.start_s) / getSpanS(view)) * size.width;
    const left = Math.min(Math.max(startPx, 2), size.width - width);
    const toY = (frequencyHz) => size.height * (1 - frequencyHz / topHz);
    const isFree = (top) =>
      top >= 0 &&
      top + LABEL_HEIGHT_PX <= size.height &&
      !placedLabels.some(
        (other) =>
          Math.abs(other.top - top) < LABEL_HEIGHT_PX &&
          other.left < left + width &&
          left < other.left + other.width,
      );
    const isMinor = emphasisedLabel ? song.name !== emphasisedLabel : song.size < MIN_INLINE_SIZE;
    const inlineTops = isMinor
      ? []
      : [toY(song.high_hz) - LABEL_HEIGHT_PX - 5, toY(song.low_hz) + 6];
    const top = [...inlineTops, 2, 3 + LABEL_HEIGHT_PX].find(isFree);
    if (top !== undefined) placedLabels.push({ left, top, width, text, name: song.name });
  }
  return placedLabels.map(({ left, top, text, name }) => {
    const style = {
      left: toCssPercent(left / size.width),
      top: `${top}px`,
      borderColor: getColour(name),
    };
    return html`<span class="song-label" style=${style}>${text}</span>`;
  });
}
