// The dialog that shows the songs most similar to a box.

import { Button, Dialog, EmptyState, Notice, Placeholder, Swatch } from "../components/basics.js";
import { postJob } from "../lib/api.js";
import { getBaseName } from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { html, useLayoutEffect } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { isJobRunning, openDialog, store } from "../lib/store.js";
import { getBoundingBox, stopPlayback } from "../spectrogram/player.js";
import { Tile } from "../spectrogram/tile.js";

export const showSimilarSongs = (boxes) =>
  void openDialog(SimilarDialog, { box: getBoundingBox(boxes) });

function SimilarDialog({ box, onClose }) {
  const query = useQuery("similar", box, [isJobRunning()]);
  useLayoutEffect(() => stopPlayback, []);
  function renderTile(tile) {
    const { file, start_s } = tile.syllables[0];
    return html`<${Tile} tile=${tile}>
      <span><${Swatch} label=${tile.label} />${tile.label}</span
      ><small title="Similarity">${tile.similarity.toFixed(2)}</small>
      <a href=${formatRoute("recording", { file, at: start_s })} title=${file} class="file-name"
        ><bdi>${getBaseName(file)}</bdi></a
      >
    <//>`;
  }
  function renderResults({ items, needs_index }) {
    if (needs_index) {
      return html`<${EmptyState}
        icon="search"
        title="These results have no search index"
        text="It is built once, from the audio."
      >
        <${Notice} kind="error" message=${store.job?.kind === "index" && store.job.error} />
        <${Button} kind="primary" disabled=${isJobRunning()} action=${() => postJob("index")}
          >${isJobRunning() ? "Working…" : "Build the index"}<//
        >
      <//>`;
    }
    if (!items.length)
      return html`<${EmptyState} icon="search" title="There are no other songs to compare" />`;
    return html`<p class="muted">
        Most similar first, by sound alone. Click a picture to listen, or a file name to open it
        there.
      </p>
      <div class="tiles">${items.map(renderTile)}</div>`;
  }
  return html`<${Dialog} title="More like this" wide onClose=${onClose}>
    ${query.data ? renderResults(query.data) : html`<${Placeholder} query=${query} text="Searching…" />`}
  <//>`;
}
