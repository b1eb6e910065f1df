// The start screen: choose an audio directory, a recent survey or the demo.

import { Button, Card, Icon, Notice } from "../components/basics.js";
import { DirectoryField } from "../components/directory-picker.js";
import { postJson } from "../lib/api.js";
import { useDraft, useQuery, useSubmission } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { NO_LABELS, updateStore } from "../lib/store.js";

const STEPS = [
  ["List", "Say which species are in a few recordings, or let BirdNET start for you."],
  ["Run", "Every syllable is found and named. Nobody draws a box."],
  ["Review", "Listen, correct, retrain, and export findings that you can cite."],
];

function showSurvey(state) {
  history.pushState(null, "", formatRoute(""));
  updateStore({ ...state, connectionError: "", labels: NO_LABELS, toast: null });
}

const openSurvey = async (path) => showSurvey(await postJson(path));

function OpenForm() {
  const [path, setPath] = useDraft("audio-directory", "");
  const [out, setOut] = useDraft("results-directory", "");
  const { handleSubmit, getError, isPending } = useSubmission(["path", "out"]);
  async function openDirectory() {
    const state = await postJson("open", { path, out });
    setOut(null); // It belongs to this audio directory only.
    showSurvey(state);
  }
  return html`<${Card}
    title="Open your recordings"
    text="A memory card or any directory of audio. It is only read, never changed."
  >
    <form class="stack" onSubmit=${handleSubmit(openDirectory)}>
      <${DirectoryField}
        label="Audio directory"
        value=${path}
        onValue=${setPath}
        error=${getError("path")}
      />
      <details open=${Boolean(out || getError("out"))}>
        <summary>Where to save the results</summary>
        <${DirectoryField}
          label="Results directory"
          hint="By default beside the audio directory, or in Documents if that is not possible."
          value=${out}
          onValue=${setOut}
          error=${getError("out")}
        />
      </details>
      <${Notice} kind="error" message=${getError()} />
      <div>
        <${Button} kind="primary" type="submit" icon="arrow-right"
          >${isPending ? "Opening…" : "Open survey"}<//
        >
      </div>
    </form>
  <//>`;
}

function RecentSurveys({ surveys }) {
  const renderSurvey = (survey) =>
    html`<li>
      <${Button} kind="quiet" icon="folder" action=${() => openSurvey(`recent/${survey.id}`)}>
        <b>${survey.name}</b><small>${survey.results_directory}</small>
      <//>
      <span class=${survey.has_results ? "badge success" : "badge"}
        >${survey.has_results ? "Has results" : "Not run yet"}</span
      >
    </li>`;
  return html`<${Card} title="Recent surveys"
    ><ul class="recent">
      ${surveys.map(renderSurvey)}
    </ul><//
  >`;
}

export function StartScreen() {
  const { data } = useQuery("recent");
  return html`<div class="page start">
    <div class="hero">
      <h1>Name every syllable in your field recordings</h1>
      <ol class="steps">
        ${STEPS.map(([title, text]) => html`<li><b>${title}</b>${text}</li>`)}
      </ol>
    </div>
    <div class="columns">
      <${OpenForm} />
      <${Card}
        class="demo"
        title="Try the demo"
        text="Forty short synthetic recordings from two sites, with lists. The first run takes about a minute."
      >
        <div><${Button} icon="sparkles" action=${() => openSurvey("demo")}>Open the demo<//></div>
      <//>
    </div>
    ${data?.surveys.length > 0 && html`<${RecentSurveys} surveys=${data.surveys} />`}
    <p class="hint footer">
      <${Icon} name="hard-drive" /> birdmiml ${data?.version} runs on this computer. Your audio
      never leaves it.
    </p>
  </div>`;
}
