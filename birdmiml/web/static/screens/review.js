// The review screen: its tabs, its species list and its counts.

import { Button, Field, Notice, Placeholder, Swatch } from "../components/basics.js";
import { formatCount, formatNumber } from "../lib/format.js";
import { useKeys, useQuery } from "../lib/hooks.js";
import { html, useLayoutEffect } from "../lib/html.js";
import { formatRoute, navigate } from "../lib/router.js";
import { getResultsVersion, isJobRunning, store } from "../lib/store.js";
import { redoVerdict, undoVerdict } from "../lib/verdicts.js";
import { LabelGrid } from "./grid.js";
import { Overview } from "./overview.js";
import { PrecisionView } from "./precision.js";
import { QueueView } from "./queue.js";
import { startRetraining } from "./retrain.js";

const VIEWS = {
  doubtful: {
    title: "Doubtful",
    View: QueueView,
    description: "The songs that the model would learn most from.",
  },
  best: {
    title: "Best evidence",
    View: QueueView,
    description: "The strongest evidence of each species at each site.",
  },
  checklist: {
    title: "Checklist",
    View: QueueView,
    description: "Species listed but not found, and found but not listed.",
  },
  sample: {
    title: "Sample",
    View: QueueView,
    description: "A random sample across scores, for measuring precision.",
  },
  grid: { title: "Grid", View: LabelGrid, description: "Many examples of one label on one screen." },
  precision: {
    title: "Precision",
    View: PrecisionView,
    description: "How often each name is right.",
  },
};

const EMPTY_SUMMARY = { labels: [], n_reviewed: 0, n_syllables: 0 };

const sumField = (items, key) => items.reduce((sum, item) => sum + item[key], 0);
const formatProgress = ({ n_reviewed, n_syllables }) =>
  `${formatNumber(n_reviewed)} / ${formatNumber(n_syllables)}`;

function LabelList({ summary, view, label }) {
  const { labels } = summary;
  useLayoutEffect(() => {
    document
      .querySelector(".review .side [aria-current=true]")
      ?.scrollIntoView({ block: "nearest" });
  }, [label, labels.length]);
  const renderLink = (name, counts, children) =>
    html`<li>
      <a href=${formatRoute("review", { view, label: name })} aria-current=${name === label}
        >${children}<data>${formatProgress(counts)}</data></a
      >
    </li>`;
  const unnamed = {
    n_reviewed: summary.n_reviewed - sumField(labels, "n_reviewed"),
    n_syllables: summary.n_syllables - sumField(labels, "n_syllables"),
  };
  return html`<nav class="card side" aria-label="Species">
    <p class="side-heading end">Syllables reviewed / found</p>
    <ul class="side-list">
      ${summary !== EMPTY_SUMMARY && renderLink(undefined, summary, html`<span>All</span>`)}
      ${labels.map((item) =>
        renderLink(
          item.name,
          item,
          html`<${Swatch} label=${item.name} /><span title=${item.name}
              >${item.name}<small
                >${item.majority_species || store.labels.commonNames.get(item.name)}</small
              ></span
            >`,
        ),
      )}
      ${
        unnamed.n_syllables > 0 &&
        html`<li>
          <div class="muted">
            <${Swatch} /><span>Not named</span><data>${formatProgress(unnamed)}</data>
          </div>
        </li>`
      }
    </ul>
  </nav>`;
}

export function ReviewScreen({ view: requestedView, label }) {
  const { model } = store.labels;
  const viewNames = model ? Object.keys(VIEWS) : ["grid"];
  const view = viewNames.includes(requestedView) ? requestedView : viewNames[0];
  const query = useQuery("summary", {}, [getResultsVersion(), store.verdictRevision]);
  // The view does not wait for the summary, so that their requests run concurrently.
  const summary = query.data ?? EMPTY_SUMMARY;
  const labelNames = summary.labels.map(({ name }) => name);
  const selectLabel = (name) => navigate("review", { view, label: name });
  const moveLabel = (step) =>
    selectLabel(
      [undefined, ...labelNames].at(
        (labelNames.indexOf(label) + 1 + step) % (labelNames.length + 1),
      ),
    );
  // The Precision tab shows no syllable, so an undo there could not be checked.
  const hasHistory = view !== "precision";
  useKeys({
    "[": () => moveLabel(-1),
    "]": () => moveLabel(1),
    ...(hasHistory && { z: undoVerdict, Z: redoVerdict }),
  });
  if (query.error) return html`<div class="page"><${Placeholder} query=${query} /></div>`;

  const View = view === "grid" && label === undefined ? Overview : VIEWS[view].View;
  const renderTab = (name) =>
    html`<a
      href=${formatRoute("review", { view: name, label: model ? label : null })}
      title=${VIEWS[name].description}
      aria-current=${name === view && "page"}
    >
      ${model ? VIEWS[name].title : "Sound types"}
    </a>`;
  return html`<div class="page full review">
    <h1 class="visually-hidden">Review</h1>
    <div class="row toolbar">
      <nav class="segments" aria-label="Queues">${viewNames.map(renderTab)}</nav>
      <div class="label-select">
        <${Field}
          label="Species"
          options=${[["", "All species"], ...labelNames.map((name) => [name, name])]}
          value=${label ?? ""}
          onValue=${(name) => selectLabel(name || null)}
        />
      </div>
      <div class="row grow end nowrap">
        <output id="reviewed-count" class="muted"
          >${query.data && `${formatCount(summary.n_reviewed, "syllable")} reviewed`}</output
        >
        <${Button}
          kind="quiet"
          icon="undo-2"
          label="Undo"
          disabled=${!hasHistory || !summary.can_undo}
          action=${undoVerdict}
        />
        <${Button}
          kind="quiet"
          icon="redo-2"
          label="Redo"
          disabled=${!hasHistory || !summary.can_redo}
          action=${redoVerdict}
        />
        <${Button}
          kind="primary"
          icon="refresh-cw"
          disabled=${isJobRunning()}
          title="Train a new model on your lists and verdicts"
          action=${startRetraining}
          >${model ? "Retrain" : "Train"}<//
        >
      </div>
    </div>
    <${Notice} kind="warning" message=${summary.warning} />
    <div class="split">
      <${LabelList} summary=${summary} view=${view} label=${label} />
      <section class="card workspace" aria-label=${VIEWS[view].title}>
        <${View}
          key=${`${model}/${view}/${label}`}
          queueName=${view}
          label=${label}
          description=${VIEWS[view].description}
          labels=${summary.labels}
        />
      </section>
    </div>
  </div>`;
}
