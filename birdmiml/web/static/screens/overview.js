// One tile of each species or sound type, from which the user opens its grid.

import { Placeholder } from "../components/basics.js";
import { useQuery } from "../lib/hooks.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { store } from "../lib/store.js";
import { Tile } from "../spectrogram/tile.js";

const BATCH_SIZE = 24;

/** Render `children` once this position has been scrolled into view. */
function Deferred({ children }) {
  const [isVisible, setIsVisible] = useState(false);
  const ref = useRef();
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) setIsVisible(true);
    });
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return isVisible ? children : html`<p class="loading" ref=${ref} />`;
}

function TileBatch({ offset, renderTile }) {
  const query = useQuery("overview", { offset, limit: BATCH_SIZE });
  if (!query.data) return html`<${Placeholder} query=${query} />`;
  const nextBatch = html`<${TileBatch} offset=${offset + BATCH_SIZE} renderTile=${renderTile} />`;
  return html`${query.data.items.map(renderTile)}
  ${query.data.has_more && html`<${Deferred}>${nextBatch}<//>`}`;
}

export function Overview({ labels }) {
  const majoritySpecies = new Map(labels.map((item) => [item.name, item.majority_species]));
  const renderTile = (tile) =>
    html`<${Tile} tile=${tile}>
      <a href=${formatRoute("review", { view: "grid", label: tile.label })}
        >${tile.label}<b> ${majoritySpecies.get(tile.label)}</b></a
      >
    <//>`;
  const [title, text] = store.labels.model
    ? ["Choose a species", "Click a picture to listen, or a name to open its grid."]
    : [
        "Name the sounds that you know",
        "Click a picture to listen, and its caption to name that type. A few types are enough to train a model.",
      ];
  return html`
    <div class="question">
      <h2>${title}</h2>
      <p class="muted">${text}</p>
    </div>
    <div class="tiles"><${TileBatch} offset=${0} renderTile=${renderTile} /></div>
  `;
}
