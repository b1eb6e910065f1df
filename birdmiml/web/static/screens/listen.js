// Making lists by listening: one for each short recording, or for each minute of a long one.

import {
  Button,
  Checkbox,
  EmptyState,
  Field,
  Icon,
  Pager,
  Placeholder,
} from "../components/basics.js";
import { pickSpecies } from "../components/species-picker.js";
import { postJson } from "../lib/api.js";
import { clamp, formatCount, formatDuration, formatTime, getBaseName } from "../lib/format.js";
import { useKeys, useQuery } from "../lib/hooks.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { showError, store } from "../lib/store.js";
import { isPlaying, playInterval, stopPlayback, togglePlayback } from "../spectrogram/player.js";
import { PositionSlider, ZoomButtons, getZoomActions } from "../spectrogram/controls.js";
import { SPECTROGRAM_OWNER, Spectrogram } from "../spectrogram/spectrogram.js";
import { MAX_DETAILED_SPAN_S, fitView } from "../spectrogram/view.js";

const PAGE_SIZE = 100;
const SEGMENT_S = 60;
const INITIAL_SPAN_S = 20;

const countSegments = ({ duration_s }) =>
  duration_s <= MAX_DETAILED_SPAN_S ? 1 : Math.ceil(duration_s / SEGMENT_S);
const isSameSpan = (first, second) =>
  first.file === second.file && (first.start_s ?? 0) === (second.start_s ?? 0);

/** Return the span of a list. It has null bounds if it is the whole recording. */
function getSpan(recording, segmentIndex) {
  const { file, duration_s } = recording;
  if (countSegments(recording) === 1) return { file, start_s: null, end_s: null };
  const start_s = segmentIndex * SEGMENT_S;
  return { file, start_s, end_s: Math.min(start_s + SEGMENT_S, Math.ceil(duration_s)) };
}

function SpanPlayer({ recording, span, children }) {
  const bounds = { start_s: span.start_s ?? 0, end_s: span.end_s ?? recording.duration_s };
  const [view, setView] = useState(() => fitView(bounds.start_s, INITIAL_SPAN_S, bounds));
  const playFrom = (startS) => playInterval(SPECTROGRAM_OWNER, recording, startS, bounds.end_s);
  function playSpan() {
    setView(fitView(bounds.start_s, view.end_s - view.start_s, bounds));
    playFrom(bounds.start_s);
  }
  const actions = { " ": () => togglePlayback(playSpan), ...getZoomActions(view, bounds, setView) };
  useKeys(actions);
  useLayoutEffect(() => stopPlayback, []);
  return html`
    <div class="row">
      <${Button} icon=${isPlaying() ? "pause" : "play"} kind="play" action=${actions[" "]}
        >${isPlaying() ? "Stop" : "Play"}<//
      >
      ${children}
      <${ZoomButtons} actions=${actions} />
    </div>
    <${Spectrogram}
      recording=${recording}
      view=${view}
      bounds=${bounds}
      onView=${setView}
      onClick=${({ timeS }) => playFrom(timeS)}
    />
    <${PositionSlider} view=${view} bounds=${bounds} onView=${setView} />
  `;
}

function SpeciesForm({ recording, extent, list, species, onList, onNewSpecies }) {
  const heard = list?.species ?? [];
  const saveList = (names, complete = list?.complete ?? true) =>
    onList(names.length || !complete ? { species: names, complete } : null);
  async function addSpecies() {
    const name = await pickSpecies([...new Set([...species, ...store.labels.species])]);
    if (!name) return;
    onNewSpecies(name);
    saveList([...new Set([...heard, name])]);
  }
  const isSilent = Boolean(list?.complete && !heard.length);
  const toggleSilent = () => onList(isSilent ? null : { species: [], complete: true });
  useKeys({ o: addSpecies, x: toggleSilent });
  const renderSpecies = (name) =>
    html`<${Checkbox}
      checked=${heard.includes(name)}
      onValue=${(isHeard) => saveList(isHeard ? [...heard, name] : heard.filter((other) => other !== name))}
      >${name}<//
    >`;
  return html`<fieldset class="species-form">
    <legend>Which species can you hear in ${extent}?</legend>
    ${
      !list &&
      recording.loaded_species &&
      html`<p class="hint">
        A checklist says: ${recording.loaded_species.join(", ") || "no birds"}. A list made here
        replaces it.${" "}
        ${recording.loaded_species.length > 0 && html`<button class="link" onClick=${() => saveList(recording.loaded_species)}>Start from those species</button>`}
      </p>`
    }
    ${species.length > 0 && html`<div class="species-choices">${species.map(renderSpecies)}</div>`}
    <div class="row">
      <${Button} shortcut="O" action=${addSpecies}>Add a species…<//>
      <${Checkbox} checked=${isSilent} onValue=${toggleSilent}>No birds<//>
      <${Checkbox}
        checked=${list?.complete === false}
        onValue=${(hasOthers) => saveList(heard, !hasOthers)}
        >Also birds that I cannot name<//
      >
    </div>
  </fieldset>`;
}

export function ListenTab() {
  const [{ text, offset }, setPage] = useState({ text: "", offset: 0 });
  const [{ index, segmentIndex }, setPosition] = useState({ index: 0, segmentIndex: 0 });
  const query = useQuery("lists/recordings", { text, offset, limit: PAGE_SIZE });
  const pendingSave = useRef(Promise.resolve());
  const { recordings = [], spans = [], species = [], n_recordings = 0 } = query.data ?? {};
  const recording = recordings[index];
  const segmentCount = recording ? countSegments(recording) : 0;
  const span = recording && getSpan(recording, Math.min(segmentIndex, segmentCount - 1));
  const latestData = useRef();
  latestData.current = query.data;

  const select = (index, segmentIndex = 0) => setPosition({ index, segmentIndex });
  function changePage(changes, index = 0) {
    setPage({ text, offset: 0, ...changes });
    select(index);
  }
  function move(step) {
    if (segmentIndex + step >= 0 && segmentIndex + step < segmentCount)
      select(index, segmentIndex + step);
    else if (recordings[index + step]) select(index + step);
    else if (step > 0 && offset + PAGE_SIZE < n_recordings)
      changePage({ offset: offset + PAGE_SIZE });
    else if (step < 0 && offset > 0) changePage({ offset: offset - PAGE_SIZE }, PAGE_SIZE - 1);
  }
  useKeys({ ArrowLeft: () => move(-1), ArrowRight: () => move(1) });
  useLayoutEffect(() => {
    document.querySelector(".listen [aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [index]);

  const updateData = (changes) =>
    query.setData((latestData.current = { ...latestData.current, ...changes }));
  /** Show `list`, or no list if it is null, and save it after any earlier change. */
  function setList(list) {
    const otherSpans = spans.filter((other) => !isSameSpan(other, span));
    updateData({ spans: list ? [...otherSpans, { ...span, ...list }] : otherSpans });
    pendingSave.current = pendingSave.current
      .then(() => postJson(list ? "lists/save" : "lists/delete", { ...span, ...list }))
      .catch((error) => {
        updateData({ spans, species });
        showError(new Error(`Not saved. ${error.message}`));
      });
  }
  const addSpecies = (name) =>
    updateData({ species: [...new Set([...species, name])].sort((a, b) => a.localeCompare(b)) });

  if (!query.data) return html`<${Placeholder} query=${query} />`;
  const listedFiles = new Set(spans.map(({ file }) => file));
  const renderRecording = (item, itemIndex) =>
    html`<li>
      <button
        aria-current=${itemIndex === index}
        tabindex=${itemIndex === index ? 0 : -1}
        title=${item.file}
        onClick=${() => select(itemIndex)}
      >
        <span
          ><span class="file-name"><bdi>${getBaseName(item.file)}</bdi></span
          ><small
            >${[item.site, formatDuration(item.duration_s)].filter(Boolean).join(" · ")}</small
          ></span
        >
        ${(listedFiles.has(item.file) || item.loaded_species) && html`<${Icon} name="circle-check" /><span class="visually-hidden">has a list</span>`}
      </button>
    </li>`;

  return html`<div class="split listen">
    <section class="card side" aria-label="Recordings">
      <input
        type="search"
        aria-label="Search recordings"
        placeholder="Search recordings"
        value=${text}
        onInput=${({ target }) => changePage({ text: target.value })}
      />
      <ul class="side-list">
        ${recordings.map(renderRecording)}
      </ul>
      <${Pager}
        offset=${offset}
        limit=${PAGE_SIZE}
        total=${n_recordings}
        onOffset=${(offset) => changePage({ offset })}
      />
    </section>
    <section class="card workspace" aria-label="List">
      ${
        recording
          ? html`
              <${SpanPlayer}
                key=${`${span.file}/${span.start_s}`}
                recording=${recording}
                span=${span}
              >
                <h2 class="grow">
                  ${recording.file}<small>${formatTime(recording.start_time)}</small>
                </h2>
              <//>
              <${SpeciesForm}
                extent=${segmentCount > 1 ? `minute ${segmentIndex + 1}` : `these ${formatDuration(recording.duration_s)}`}
                recording=${recording}
                list=${spans.find((other) => isSameSpan(other, span))}
                species=${species}
                onList=${setList}
                onNewSpecies=${addSpecies}
              />
              <div class="row spread">
                <span class="muted" title=${query.data.path}
                  >${spans.length ? `${formatCount(spans.length, "list")} saved with the results` : "Each change is saved at once"}</span
                >
                <div class="row">
                  ${
                    segmentCount > 1 &&
                    html`<${Field}
                      label=${`Minute, of ${segmentCount}`}
                      type="number"
                      min="1"
                      max=${segmentCount}
                      value=${segmentIndex + 1}
                      onValue=${(value) => value && select(index, clamp(Math.round(value), 1, segmentCount) - 1)}
                    />`
                  }
                  <${Button} shortcut="←" action=${() => move(-1)}>Previous<//>
                  <${Button} shortcut="→" action=${() => move(1)}>Next<//>
                </div>
              </div>
            `
          : html`<${EmptyState}
              icon="search"
              title="No recording matches"
              text="Change or clear the search."
            />`
      }
    </section>
  </div>`;
}
