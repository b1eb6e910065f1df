// The recording screen: a zoomable spectrogram of one file, with its syllables and sound.

import { Button, Notice, Placeholder } from "../components/basics.js";
import { getJson } from "../lib/api.js";
import { formatDuration, formatTime } from "../lib/format.js";
import { useKeys, useQuery, useTimeout } from "../lib/hooks.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { formatRoute, replaceParameters } from "../lib/router.js";
import { getResultsVersion, runExclusive, showError, showToast, store } from "../lib/store.js";
import { getBoxKey, isInSong, redoVerdict, undoVerdict } from "../lib/verdicts.js";
import {
  isPlaying,
  playBoxes,
  playInterval,
  playbackOptions,
  togglePlayback,
  togglePlaybackOption,
} from "../spectrogram/player.js";
import { ZoomButtons, getZoomActions } from "../spectrogram/controls.js";
import { SPECTROGRAM_OWNER, Spectrogram } from "../spectrogram/spectrogram.js";
import {
  PREFETCH_DELAY_MS,
  WINDOW_S,
  fitView,
  getSpanS,
  isDetailed,
  listIntervalStarts,
  overlapsView,
  panView,
} from "../spectrogram/view.js";
import { BoxBar, SelectionBar } from "./selection.js";
import { Timeline } from "./timeline.js";

const TOP_FREQUENCIES_HZ = [8000, 4000];
const LEAD_FRACTION = 0.2;
const URL_UPDATE_DELAY_MS = 300;
const SONG_GAP_S = 1;

/** Return the loaded windows around `view`. After a verdict, a window stays until it is reloaded. */
function useWindows(file, view, bounds) {
  const cache = useRef(new Map()).current;
  const [, setLoadCount] = useState(0);
  const revision = `${getResultsVersion()}/${store.verdictRevision}`;
  const marginCount = useTimeout(PREFETCH_DELAY_MS) ? 1 : 0;
  const starts = isDetailed(view) ? listIntervalStarts(view, WINDOW_S, bounds, marginCount) : [];
  useLayoutEffect(() => {
    for (const start_s of cache.keys()) if (!starts.includes(start_s)) cache.delete(start_s);
    for (const start_s of starts.filter((start_s) => cache.get(start_s)?.revision !== revision)) {
      const entry = { ...cache.get(start_s), revision };
      cache.set(start_s, entry);
      getJson("window", { file, start_s }).then((window) => {
        entry.window = window;
        setLoadCount((count) => count + 1);
      }, showError);
    }
  }, [starts.join(), revision]);
  return starts.map((start_s) => cache.get(start_s)?.window).filter(Boolean);
}

function RecordingViewer({ recording, initial }) {
  const { file, duration_s, high_hz } = recording;
  const bounds = { start_s: 0, end_s: duration_s };
  const [view, setView] = useState(() =>
    fitView(Number(initial.start ?? (initial.at ?? 0) - LEAD_FRACTION * WINDOW_S), Number(initial.span ?? WINDOW_S), bounds),
  );
  const initialView = useRef(view).current;
  const [topHz, setTopHz] = useState(high_hz);
  const [emphasisedLabel, setEmphasisedLabel] = useState(initial.label);
  // The focused syllable has the box key `key`, or else is the first at `timeS` with `label`.
  const [target, setTarget] = useState({});
  const [selectsSong, setSelectsSong] = useState(true);
  const [box, setBox] = useState(null);
  const windows = useWindows(file, view, bounds);
  const timeline = useQuery("timeline", { file }, [
    getResultsVersion(),
    store.verdictRevision,
  ]).data;

  const isTarget = (syllable) =>
    target.key ? getBoxKey(syllable) === target.key : syllable.start_s === target.timeS;
  const syllables = windows.flatMap((window) => window.syllables);
  const focus = syllables.find(isTarget);
  const selection = focus ? selectSong(windows, focus, selectsSong) : [];

  function showTime(timeS) {
    const spanS = isDetailed(view) ? getSpanS(view) : WINDOW_S;
    setView(fitView(timeS - LEAD_FRACTION * spanS, spanS, bounds));
    setTarget({ timeS });
  }
  async function seekLabel(label, start_s) {
    const songEndS = Math.max(...selection.map((syllable) => syllable.end_s));
    start_s ??= focus?.name === label ? songEndS + SONG_GAP_S : view.start_s;
    const seekFrom = async (start_s) => (await getJson("seek", { file, label, start_s })).start_s;
    const timeS = (await seekFrom(start_s)) ?? (await seekFrom(0));
    setEmphasisedLabel(label);
    if (timeS === null) showToast(`No syllable is named ${label}`);
    else showTime(timeS);
  }
  function focusSyllable(syllable) {
    if (!syllable) return;
    setTarget({ key: getBoxKey(syllable) });
    if (!overlapsView(syllable, view))
      setView(fitView(syllable.start_s - LEAD_FRACTION * getSpanS(view), getSpanS(view), bounds));
    if (playbackOptions.autoplay)
      playBoxes(SPECTROGRAM_OWNER, recording, selectSong(windows, syllable, selectsSong));
  }
  const moveFocus = (step) =>
    focusSyllable(
      focus
        ? syllables[syllables.indexOf(focus) + step]
        : syllables.find((syllable) => overlapsView(syllable, view)),
    );
  function handleClick({ key, timeS }) {
    if (key) focusSyllable(syllables.find((syllable) => getBoxKey(syllable) === key));
    else setTarget({ markerS: timeS });
  }
  function playSelection() {
    if (box || focus) return playBoxes(SPECTROGRAM_OWNER, recording, box ? [box] : selection);
    const isMarkerInView = target.markerS >= view.start_s && target.markerS < view.end_s;
    playInterval(
      SPECTROGRAM_OWNER,
      recording,
      isMarkerInView ? target.markerS : view.start_s,
      duration_s,
    );
  }
  function toggleBox() {
    const centreS = (view.start_s + view.end_s) / 2;
    setTarget({});
    setBox(
      box
        ? null
        : {
            start_s: Math.max(0, centreS - 0.25),
            end_s: centreS + 0.25,
            low_hz: 2000,
            high_hz: 4000,
          },
    );
  }
  const actions = {
    ...getZoomActions(view, bounds, setView),
    " ": () => togglePlayback(playSelection),
    p: () =>
      togglePlayback(() => playInterval(SPECTROGRAM_OWNER, recording, view.start_s, view.end_s)),
    f: () => togglePlaybackOption("bandPass"),
    b: toggleBox,
    j: () => (focus ?? emphasisedLabel) && seekLabel(focus?.name ?? emphasisedLabel),
    z: undoVerdict,
    Z: redoVerdict,
    ArrowLeft: () => setView(panView(view, -0.5, bounds)),
    ArrowRight: () => setView(panView(view, 0.5, bounds)),
    ArrowUp: () => moveFocus(-1),
    ArrowDown: () => moveFocus(1),
    Escape: !box && (() => (setTarget({}), setEmphasisedLabel(null))),
  };
  useKeys(actions);

  useLayoutEffect(() => {
    // `start` is the view that was saved in the URL, which a reload must keep.
    if (initial.start) return;
    if (initial.at) showTime(Number(initial.at));
    else if (initial.label) seekLabel(initial.label, 0).catch(showError);
  }, []);
  useEffect(() => {
    if (view === initialView) return;
    // Browsers limit the rate of history updates.
    const saveView = () =>
      replaceParameters({ start: view.start_s.toFixed(2), span: getSpanS(view).toFixed(2) });
    const timer = setTimeout(saveView, URL_UPDATE_DELAY_MS);
    return () => clearTimeout(timer);
  }, [view]);

  const listedSpecies = getListedSpecies(recording, view);
  const details = [
    recording.site,
    formatTime(recording.start_time),
    formatDuration(duration_s),
    listedSpecies && `List: ${listedSpecies.join(", ") || "no birds"}`,
  ];
  const hint = isDetailed(view)
    ? "Click a syllable to hear it, name it or find more like it. Drag to pan and scroll to zoom."
    : "This overview samples the recording. Zoom in, or click a species below, to see syllables.";
  return html`<div class="page full">
    <div class="row nowrap">
      <${Button}
        kind="quiet"
        icon="chevron-left"
        label="Back to the recordings"
        href=${formatRoute("explore", { label: initial.label })}
      />
      <div class="title grow">
        <h1>${file}</h1>
        <p class="muted">${details.filter(Boolean).join(" · ")}</p>
      </div>
    </div>
    <${Notice} kind="warning" message=${recording.reason} />
    <section class="card workspace">
      <div class="row">
        <${Button} kind="play" icon=${isPlaying() ? "pause" : "play"} action=${actions[" "]}
          >${isPlaying() ? "Stop" : "Play"}<//
        >
        <${Button}
          kind="toggle"
          shortcut="F"
          aria-pressed=${playbackOptions.bandPass}
          title="Play only the selection’s pitches"
          action=${actions.f}
          >Filter<//
        >
        <${Button} kind="toggle" shortcut="B" aria-pressed=${Boolean(box)} action=${toggleBox}
          >Box a missed call<//
        >
        <span class="grow" />
        <${Button} kind="quiet" icon="undo-2" label="Undo" action=${undoVerdict} />
        <${ZoomButtons} actions=${actions} />
        <select
          aria-label="Frequency range"
          value=${topHz}
          onChange=${({ target }) => setTopHz(Number(target.value))}
        >
          ${[high_hz, ...TOP_FREQUENCIES_HZ].map((hz) => html`<option value=${hz}>0–${hz / 1000} kHz</option>`)}
        </select>
      </div>
      <${Spectrogram}
        ...${{ recording, view, bounds, topHz, windows, emphasisedLabel, box }}
        selectedKeys=${selection.map(getBoxKey)}
        focusKey=${focus && getBoxKey(focus)}
        markerS=${target.markerS}
        onView=${setView}
        onBox=${box && setBox}
        onClick=${!box ? handleClick : undefined}
      />
      ${box && html`<${BoxBar} recording=${recording} box=${box} onBox=${setBox} onDone=${() => setBox(null)} />`}
      ${!box && focus && html`<${SelectionBar} focus=${focus} selection=${selection} onToggleSong=${() => setSelectsSong(!selectsSong)} />`}
      ${!box && !focus && html`<div class="selection-bar muted">${hint}</div>`}
      <${Timeline}
        ...${{ timeline, view, bounds, emphasisedLabel }}
        onView=${setView}
        onSeek=${(label, startS) => runExclusive(() => seekLabel(label, startS))}
      />
    </section>
  </div>`;
}

/** Return `focus` and, if `selectsSong`, the syllables of its song without another verdict. */
function selectSong(windows, focus, selectsSong) {
  const { syllables } = windows.find((window) => window.syllables.includes(focus));
  return selectsSong ? syllables.filter((syllable) => isInSong(syllable, focus)) : [focus];
}

/** Return the species of the lists that overlap `interval`, or null if none does. */
export function getListedSpecies(recording, interval) {
  const lists = recording.lists.filter((list) => overlapsView(list, interval));
  return lists.length ? [...new Set(lists.flatMap((list) => list.species))] : null;
}

export function RecordingScreen({ file, ...initial }) {
  const query = useQuery("recording", { file });
  if (query.data?.file !== file)
    return html`<div class="page"><${Placeholder} query=${query} /></div>`;
  return html`<${RecordingViewer}
    key=${`${file}/${initial.at}`}
    recording=${query.data}
    initial=${initial}
  />`;
}
