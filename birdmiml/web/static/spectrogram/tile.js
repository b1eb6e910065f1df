// A spectrogram thumbnail of a few syllables.

import { formatOffset, toCssPercent } from "../lib/format.js";
import { html, joinClasses } from "../lib/html.js";
import { getBoxKey } from "../lib/verdicts.js";
import { Playhead, playBoxes } from "./player.js";
import { computeBoxStyle } from "./view.js";

export const getTileKey = (tile) => getBoxKey(tile.focus ?? tile.syllables[0]);
export const playTile = (tile) => playBoxes(getTileKey(tile), tile.recording, tile.syllables);

/** Show `tile`, with `children` as its caption. A click calls `onPlay`, or else plays it. */
export function Tile({ tile, className, onPlay, tabindex, children }) {
  const { recording, viewport, syllables, image, error } = tile;
  const description = `${recording.file} at ${formatOffset(syllables[0].start_s, 1)}`;
  const renderImage = () => html`
    ${syllables.map((box) => html`<i class="highlight" style=${computeBoxStyle(box, viewport, viewport.high_hz)} />`)}
    <img src=${image} alt="" />
    <small data-khz=${Math.round(viewport.high_hz / 1000)} />
    <${Playhead} owner=${getTileKey(tile)} view=${viewport} />
  `;
  return html`<figure class=${joinClasses("tile", className)}>
    <button
      class="plot"
      tabindex=${tabindex}
      title=${error ?? description}
      aria-label=${error ?? `Play ${description}`}
      onClick=${onPlay ?? (() => playTile(tile))}
    >
      ${image ? renderImage() : "Audio unavailable"}
    </button>
    <figcaption>${children}</figcaption>
  </figure>`;
}
