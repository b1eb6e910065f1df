// Entry point: renders the screen that the URL names, and polls the server's state.

import { render } from "preact";
import { Button, EmptyState, Placeholder } from "./components/basics.js";
import { JOB_KINDS, describeJob } from "./components/job-panel.js";
import { Banners, Toast, TopBar, showShortcuts } from "./components/shell.js";
import { refreshLabels, refreshState } from "./lib/api.js";
import { useKeys } from "./lib/hooks.js";
import { html, useLayoutEffect, useRef, useState } from "./lib/html.js";
import { formatRoute, navigate, parseRoute } from "./lib/router.js";
import {
  getResultsVersion,
  isJobRunning,
  setRenderer,
  showToast,
  store,
  trackPending,
} from "./lib/store.js";
import { ExploreScreen } from "./screens/explore.js";
import { ExportScreen } from "./screens/export.js";
import { ListsScreen } from "./screens/lists.js";
import { RecordingScreen } from "./screens/recording.js";
import { RetrainScreen } from "./screens/retrain.js";
import { ReviewScreen } from "./screens/review.js";
import { RunScreen } from "./screens/run.js";
import { StartScreen } from "./screens/start.js";
import { SurveyScreen } from "./screens/survey.js";
import { stopPlayback } from "./spectrogram/player.js";

const JOB_POLL_INTERVAL_MS = 400;
const IDLE_POLLS_SKIPPED = 7;

const SCREENS = {
  start: { Screen: StartScreen },
  survey: { Screen: SurveyScreen },
  lists: { Screen: ListsScreen },
  run: { Screen: RunScreen },
  explore: { Screen: ExploreScreen, needsResults: true },
  recording: { Screen: RecordingScreen, needsResults: true, tab: "explore" },
  review: { Screen: ReviewScreen, needsResults: true },
  retrain: { Screen: RetrainScreen, tab: "review" },
  export: { Screen: ExportScreen, needsResults: true },
};

function selectScreen(requestedScreen) {
  if (!store.survey) return "start";
  if (Object.hasOwn(SCREENS, requestedScreen)) return requestedScreen;
  const screen = isJobRunning()
    ? JOB_KINDS[store.job.kind].screen
    : store.survey.has_results
      ? "explore"
      : "survey";
  history.replaceState(null, "", formatRoute(screen));
  return screen;
}

/** Render `children` once the labels of the results are loaded, and keep those current. */
function ResultsProvider({ children }) {
  const { has_results } = store.survey;
  const [query, setQuery] = useState({});
  useLayoutEffect(() => {
    const isCurrent = store.labels.version === getResultsVersion();
    if (has_results && !isCurrent) refreshLabels().catch((error) => setQuery({ error }));
  }, [has_results, getResultsVersion()]);
  // A screen must not open with the labels of a replaced model.
  const hasOpened = useRef(false);
  hasOpened.current ||= store.labels.version === getResultsVersion();
  if (hasOpened.current) return children;
  if (has_results) return html`<div class="page"><${Placeholder} query=${query} /></div>`;
  return html`<${EmptyState}
    title="No results yet"
    text="Run the analysis to find and name the syllables in these recordings."
  >
    <${Button} kind="primary" href=${formatRoute("run")}>Go to Run<//>
  <//>`;
}

function App() {
  const { survey, job, dialog } = store;
  const route = parseRoute();
  const screen = selectScreen(route.screen);
  const { Screen, needsResults, tab = screen } = SCREENS[screen];
  useKeys({ "?": showShortcuts });
  useLayoutEffect(() => {
    document.title = [survey?.name, screen, "birdmiml"].filter(Boolean).join(" · ");
    document.querySelector("main").focus();
  }, [screen, survey?.id]);
  useLayoutEffect(() => {
    if (job?.state !== "running") return;
    return () => setTimeout(announceJobEnd);
  }, [job?.state]);

  const content = html`<${Screen} ...${route.parameters} key=${screen} />`;
  return html`
    <${TopBar} currentTab=${tab} />
    <${Banners} screen=${screen} />
    <main tabindex="-1" key=${`${survey?.id}/${survey?.is_audio_missing}/${screen}`}>
      ${needsResults ? html`<${ResultsProvider}>${content}<//>` : content}
    </main>
    <${Toast} />
    ${dialog && html`<${dialog.Component} ...${dialog.properties} />`}
  `;
}

function announceJobEnd() {
  const { job } = store;
  const screen = job && JOB_KINDS[job.kind].screen;
  if (!job || parseRoute().screen === screen) return;
  const action = { text: "Show", run: () => navigate(screen) };
  showToast(describeJob(job), { action, isError: job.state === "failed" });
}

function renderPage() {
  let page = html`<${App} />`;
  if (store.hasQuit) {
    page = html`<main>
      <${EmptyState} icon="power" title="birdmiml has stopped" text="You can close this tab." />
    </main>`;
  } else if (store.survey === undefined) {
    page = html`<${Banners} screen="start" />`;
  }
  render(page, document.body);
}

async function pollState(pollIndex) {
  const isDue = isJobRunning() || pollIndex % (IDLE_POLLS_SKIPPED + 1) === 0;
  if (isDue && !document.hidden) await refreshState();
  if (!store.hasQuit) setTimeout(pollState, JOB_POLL_INTERVAL_MS, pollIndex + 1);
}

// A control that was used with the pointer loses the focus, so that keys reach the shortcuts.
let isUsingPointer = false;
addEventListener("pointerdown", () => (isUsingPointer = true));
addEventListener("keydown", () => (isUsingPointer = false));
for (const [type, selector] of [
  ["click", "a, button"],
  ["change", "select, [type=checkbox]"],
]) {
  addEventListener(type, ({ target }) => {
    if (isUsingPointer && !target.closest("dialog")) target.closest(selector)?.blur();
  });
}
addEventListener("hashchange", () => {
  stopPlayback();
  store.dialog?.properties.onClose();
  renderPage();
});
setRenderer(renderPage);
await trackPending(refreshState());
pollState(1);
