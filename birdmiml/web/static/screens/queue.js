// A review queue: one song at a time, on the spectrogram of its window.

import { Button, EmptyState, Placeholder, Swatch } from "../components/basics.js";
import { pickSpecies } from "../components/species-picker.js";
import { formatCount, formatOffset, getBaseName } from "../lib/format.js";
import { useKeys, useQuery } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { runExclusive, store } from "../lib/store.js";
import { UNKNOWN, formatVerdict, getBoxKey, getVerdictClass } from "../lib/verdicts.js";
import {
  isPlaying,
  playInterval,
  playbackOptions,
  togglePlayback,
  togglePlaybackOption,
} from "../spectrogram/player.js";
import { ZoomButtons, getZoomActions } from "../spectrogram/controls.js";
import { SPECTROGRAM_OWNER, Spectrogram } from "../spectrogram/spectrogram.js";
import { Tile } from "../spectrogram/tile.js";
import { useQueue } from "./queue-state.js";
import { getListedSpecies } from "./recording.js";
import { showSimilarSongs } from "./similar.js";

const MAX_ALTERNATIVES = 3;
const MAX_EXAMPLES = 3;
const MIN_EXAMPLE_DISTANCE_S = 2;

export const EndOfQueue = ({ hasShownItems, description }) =>
  html`<${EmptyState}
    icon="circle-check"
    title=${hasShownItems ? "End of the queue" : "Nothing to review here"}
    text=${`${description} Choose another species or tab, or retrain to learn from your verdicts.`}
  />`;

function Examples({ label, focus }) {
  const { items = [] } = useQuery("examples", { label }).data ?? {};
  const isDistant = (tile) =>
    tile.focus.file !== focus.file ||
    Math.abs(tile.focus.start_s - focus.start_s) > MIN_EXAMPLE_DISTANCE_S;
  const tiles = items.filter(isDistant).slice(0, MAX_EXAMPLES);
  const renderTile = (tile) =>
    html`<${Tile} tile=${tile}
      ><small
        >${tile.focus.is_verified ? "✓ verified" : `score ${tile.focus.score.toFixed(2)}`}</small
      ><//
    >`;
  return (
    tiles.length > 0 &&
    html`<div class="examples">
      <p class="hint">Compare with other ${label}</p>
      ${tiles.map(renderTile)}
    </div>`
  );
}

/** Say how many more songs the precision of `label` needs. */
function PrecisionProgress({ label }) {
  const row = useQuery("precision", {}, [store.verdictRevision]).data?.rows.find(
    ({ species }) => species === label,
  );
  if (!row) return null;
  return row.n_needed
    ? html`<span class="badge"
        >${formatCount(row.n_needed, "more song")} needed for its precision</span
      >`
    : html`<a class="badge success" href=${formatRoute("review", { view: "precision", label })}
        >Precision measured: see it</a
      >`;
}

/** Return the most probable other species, with those on the list first. */
function listAlternatives(focus, label, listedSpecies) {
  const listedTopLabels = focus.top_labels.filter((name) => listedSpecies.includes(name));
  const names = new Set([...listedTopLabels, ...listedSpecies, ...focus.top_labels]);
  return [...names].filter((name) => name !== label && name !== UNKNOWN).slice(0, MAX_ALTERNATIVES);
}

function Question({ queue, queueName, labelFilter }) {
  const { recording, window, view, bounds, focus, target, selection } = queue;
  const { label, score, assigned_label, reason } = target;
  const listedSpecies = getListedSpecies(recording, focus);
  const alternatives = listAlternatives(focus, label, listedSpecies ?? []);
  const hasLabel = label !== UNKNOWN;
  const moveFocus = (step) =>
    queue.focusSyllable(window.syllables[window.syllables.indexOf(focus) + step]);
  const actions = {
    y: () => queue.submitVerdict("right", hasLabel && label),
    n: () => queue.submitVerdict("wrong", hasLabel && label),
    u: () => queue.submitVerdict("unsure", label),
    x: () => queue.submitVerdict("other", UNKNOWN),
    o: async () => queue.submitVerdict("other", await pickSpecies()),
    ...Object.fromEntries(
      alternatives.map((name, index) => [index + 1, () => queue.submitVerdict("other", name)]),
    ),
    s: queue.toggleWholeSong,
    m: () => showSimilarSongs(selection),
    " ": () => togglePlayback(queue.playSelection),
    p: () =>
      togglePlayback(() => playInterval(SPECTROGRAM_OWNER, recording, view.start_s, view.end_s)),
    f: () => togglePlaybackOption("bandPass"),
    a: () => togglePlaybackOption("autoplay"),
    ArrowRight: () => queue.moveInQueue(1),
    ArrowUp: () => moveFocus(-1),
    ArrowDown: () => moveFocus(1),
    ...getZoomActions(view, bounds, queue.setView),
  };
  useKeys(actions);

  function handleClick({ key, shiftKey }) {
    const syllable = window.syllables.find((other) => getBoxKey(other) === key);
    if (syllable)
      runExclusive(() =>
        shiftKey ? queue.toggleSyllable(syllable) : queue.focusSyllable(syllable),
      );
  }
  const renderButton = (key, text, properties) =>
    html`<${Button} shortcut=${key.toUpperCase()} action=${actions[key]} ...${properties}
      >${text}<//
    >`;
  const details = [
    queue.isItemFocused ? reason : "Selected on the page",
    hasLabel && `Score ${score.toFixed(2)}`,
    assigned_label !== label &&
      (assigned_label === UNKNOWN ? "Not named by the model" : `Named ${assigned_label}`),
    listedSpecies && `List: ${listedSpecies.join(", ") || "no birds"}`,
  ];
  return html`
    <div class="question">
      ${
        hasLabel
          ? html`<h2>
              Is this <${Swatch} label=${label} /><b>${label}</b>?<small
                >${store.labels.commonNames.get(label)}</small
              >
            </h2>`
          : html`<h2>What is this?</h2>`
      }
      ${focus.verdict && html`<span class=${`badge verdict ${getVerdictClass(focus.verdict, label)}`}>Your verdict: ${formatVerdict(focus.verdict)}</span>`}
      ${queueName === "sample" && labelFilter && html`<${PrecisionProgress} label=${labelFilter} />`}
      <span class="position muted">${queue.position}</span>
      <p class="muted">
        ${details.filter(Boolean).join(" · ")}${" · "}
        <a
          href=${formatRoute("recording", { file: recording.file, at: focus.start_s })}
          title=${`Open ${recording.file} at ${formatOffset(focus.start_s)}`}
          >${getBaseName(recording.file)}</a
        >
      </p>
    </div>
    <${Spectrogram}
      ...${{ recording, view, bounds }}
      windows=${[window]}
      selectedKeys=${selection.map(getBoxKey)}
      focusKey=${getBoxKey(focus)}
      emphasisedLabel=${label}
      onView=${queue.setView}
      onClick=${handleClick}
    />
    <div class="row playback">
      <${Button}
        kind="play"
        icon=${isPlaying() ? "pause" : "play"}
        title="Space"
        action=${actions[" "]}
        >${isPlaying() ? "Stop" : "Play"}<//
      >
      ${renderButton("p", "Play all", { kind: "quiet" })}
      ${renderButton("f", "Filter", { kind: "toggle", "aria-pressed": playbackOptions.bandPass, title: "Play only the selection’s pitches" })}
      ${renderButton("a", "Autoplay", { kind: "toggle", "aria-pressed": playbackOptions.autoplay })}
      ${renderButton("s", formatCount(selection.length, "syllable"), { kind: "quiet", title: "Select the whole song, or one syllable" })}
      ${renderButton("m", "More like this", { kind: "quiet" })}
      <span class="grow" />
      <${ZoomButtons} actions=${actions} />
    </div>
    <div class="answers">
      <div class="stack">
        <div class="row">
          ${renderButton("y", "Right", { kind: "right large", disabled: !hasLabel })}
          ${renderButton("n", "Wrong", { kind: "wrong large", disabled: !hasLabel })}
          ${renderButton("o", "Other species…", { kind: "other large" })}
          ${renderButton("x", "Not a bird", { kind: "large" })}
          ${renderButton("u", "Unsure", { kind: "large" })}
        </div>
        <div class="row">
          ${alternatives.map((name, index) => renderButton(`${index + 1}`, name, { kind: "small", title: `It is ${name}` }))}
          <${Button} kind="quiet small" shortcut="→" action=${actions.ArrowRight}>Skip<//>
        </div>
      </div>
      ${hasLabel && html`<${Examples} key=${label} label=${label} focus=${focus} />`}
    </div>
  `;
}

export function QueueView({ queueName, label, description }) {
  const queue = useQueue(queueName, label);
  useKeys({ ArrowLeft: () => queue.moveInQueue(-1) });
  if (!queue.isLoaded) return html`<${Placeholder} query=${queue} />`;
  if (!queue.focus)
    return html`<${EndOfQueue}
      hasShownItems=${queue.items.length > 0}
      description=${description}
    />`;
  return html`<${Question} queue=${queue} queueName=${queueName} labelFilter=${label} />`;
}
