// The overview of a whole recording: where each species is, and which part is in view.

import { Swatch } from "../components/basics.js";
import { formatCount, formatNumber } from "../lib/format.js";
import { html, useMemo } from "../lib/html.js";
import { getColour, store } from "../lib/store.js";
import { PositionSlider } from "../spectrogram/controls.js";
import { computeIntervalStyle, getSpanS } from "../spectrogram/view.js";

/** A histogram as one path, where an element for each bin would be slow with many species. */
function Bins({ label, counts }) {
  return useMemo(() => {
    const maxCount = Math.max(...counts);
    const getHeight = (count) => Math.round(count && 35 + (65 * count) / maxCount);
    const steps = counts.map((count) => `V${100 - getHeight(count)}h1`);
    return html`<svg viewBox=${`0 0 ${counts.length} 100`} preserveAspectRatio="none">
      <path d=${`M0,100${steps.join("")}V100`} fill=${getColour(label)} />
    </svg>`;
  }, [counts, store.labels]);
}

/** `onSeek(label, startS)` moves to the label's first syllable from `startS`, by default the next. */
export function Timeline({ timeline, view, bounds, emphasisedLabel, onView, onSeek }) {
  function renderRow({ label, counts }) {
    const total = counts.reduce((sum, count) => sum + count, 0);
    function seekToPointer({ clientX, currentTarget }) {
      const { left, width } = currentTarget.getBoundingClientRect();
      onSeek(label, Math.floor(((clientX - left) / width) * counts.length) * timeline.bin_s);
    }
    return html`<li key=${label}>
      <button
        aria-pressed=${label === emphasisedLabel}
        title=${`${formatCount(total, "syllable")}. Go to the next song`}
        onClick=${() => onSeek(label)}
      >
        <${Swatch} label=${label} /><span>${label}</span><data>${formatNumber(total)}</data>
      </button>
      <div class="track" onClick=${seekToPointer}>
        <${Bins} label=${label} counts=${counts} />
        ${getSpanS(view) < getSpanS(bounds) && html`<b style=${computeIntervalStyle(view, bounds)} />`}
      </div>
    </li>`;
  }
  return html`<div class="timeline">
    <div class="timeline-header">
      <p class="side-heading"><span>In this recording</span><span>Syllables</span></p>
      <${PositionSlider} view=${view} bounds=${bounds} onView=${onView} />
    </div>
    <ul>
      ${timeline?.rows.map(renderRow)}
      ${timeline?.rows.length === 0 && html`<li class="muted">No syllable has a name.</li>`}
    </ul>
  </div>`;
}
