// The run screen: choose the sources of names, and follow the job.

import {
  Button,
  Card,
  Checkbox,
  Field,
  FieldError,
  Notice,
  PageHeader,
  Placeholder,
  UploadButton,
} from "../components/basics.js";
import { JOB_KINDS, JobPanel } from "../components/job-panel.js";
import { postFiles, postJob } from "../lib/api.js";
import { formatCount, getBaseName } from "../lib/format.js";
import { useDraft, useQuery, useSubmission } from "../lib/hooks.js";
import { html, useState } from "../lib/html.js";
import { formatRoute, navigate } from "../lib/router.js";
import { isJobRunning, store } from "../lib/store.js";

const BIRDNET = "birdnet";
const FIELDS = ["model", "embedder", "species", "location"];

/** Repeat the last run; or else use the lists, and the network if it is ready or nothing else is. */
function getDefaultForm({ last_options, is_model_from_lists, lists, network }) {
  const { embedder, model, species, location } = last_options;
  const prefersNetwork = network.is_installed && (network.is_downloaded || !lists.n_lists);
  return {
    useModel: Boolean(model) && !(is_model_from_lists && lists.n_lists),
    model,
    extend_model: false,
    useNetwork: Boolean(embedder) || (!model && prefersNetwork),
    embedder: embedder || BIRDNET,
    species: species.join("\n"),
    location: location?.join(", ") ?? "",
  };
}

const Choice = ({ title, text, children, ...properties }) =>
  html`<div class="choice">
    <label
      ><input ...${properties} /><span><b>${title}</b><small>${text}</small></span></label
    >
    ${children && html`<div class="choice-details">${children}</div>`}
  </div>`;

function ModelOptions({ choices, form, update, upload, error }) {
  const options = choices.models.map(({ path, name, n_species }) => [
    path,
    `${name} (${formatCount(n_species, "species")})`,
  ]);
  const uploadButton = html`<${UploadButton}
    accept=".birdmiml"
    onFiles=${(files) => upload("models", "model", files)}
    >Load a model…<//
  >`;
  return html`
    ${
      options.length
        ? html`<${Field}
            label="Model"
            options=${options}
            value=${form.model}
            error=${error}
            onValue=${(model) => update({ model })}
            >${uploadButton}<//
          >`
        : html`<div>${uploadButton}<${FieldError} message=${error} /></div>`
    }
    ${
      choices.lists.n_lists > 0 &&
      html`<${Checkbox}
        checked=${form.extend_model}
        onValue=${(extend_model) => update({ extend_model })}
        >First teach it this survey’s lists and verdicts<//
      >`
    }
  `;
}

function NetworkOptions({ choices, form, update, upload, getError }) {
  const { network, network_files } = choices;
  const options = [
    [BIRDNET, "BirdNET 2.4"],
    ...network_files.map((path) => [path, getBaseName(path)]),
  ];
  const notice = network.is_installed
    ? !network.is_downloaded && network.download_notice
    : network.install_notice;
  return html`
    ${form.embedder === BIRDNET && html`<${Notice} kind=${network.is_installed ? "info" : "warning"} message=${notice} />`}
    <div class="form-grid">
      <${Field}
        label="Only these species"
        multiline
        rows="3"
        hint="Optional. One name on each line."
        value=${form.species}
        error=${getError("species")}
        onValue=${(species) => update({ species })}
      />
      <${Field}
        label="Location"
        placeholder="51.48, -0.12"
        hint="Optional. Limits it to the local species. By default each site’s coordinates do."
        value=${form.location}
        error=${getError("location")}
        onValue=${(location) => update({ location })}
      />
    </div>
    <${Field}
      label="Network"
      hint="With no internet, load its .tflite file with its label file, and its range model for a location."
      options=${options}
      value=${form.embedder}
      error=${getError("embedder")}
      onValue=${(embedder) => update({ embedder })}
    >
      <${UploadButton}
        accept=".tflite,.txt"
        multiple
        onFiles=${(files) => upload("networks", "embedder", files)}
        >Load files…<//
      >
    <//>
  `;
}

function describePlan({ lists, network }, form) {
  const sources = [
    form.useModel ? "the saved model" : lists.n_lists > 0 && "a model trained on your lists",
    form.useNetwork && "BirdNET",
  ].filter(Boolean);
  const needsDownload = form.useNetwork && form.embedder === BIRDNET && !network.is_downloaded;
  return {
    buttonText: needsDownload ? "Download BirdNET and start" : "Start analysis",
    text: sources.length
      ? `Syllables will be named by ${sources.join(" together with ")}.`
      : "Syllables will be grouped into sound types, which you can name in Review.",
  };
}

function RunForm({ choices, jobField, onUpload }) {
  // A draft from before a retraining would replace the retrained model.
  const [draft, setDraft] = useDraft(`run/${choices.last_options.model}`, getDefaultForm(choices));
  const form = { ...draft, model: draft.model || (choices.models[0]?.path ?? "") };
  const { submit, handleSubmit, getError: getRequestError } = useSubmission(FIELDS);
  const getError = (field) => getRequestError(field) || (field === jobField && store.job.error);
  const update = (changes) => setDraft({ ...form, ...changes });
  const upload = (path, field, files) =>
    submit(async () => {
      update({ [field]: (await postFiles(path, files)).path });
      onUpload();
    });
  async function startRun() {
    if (form.useModel && !form.model)
      throw Object.assign(new Error("Load a model file first."), { field: "model" });
    const { useModel, useNetwork, model, embedder } = form;
    await postJob("run", {
      ...form,
      model: useModel ? model : "",
      embedder: useNetwork ? embedder : "",
    });
    if (store.job.kind === "retrain") navigate("retrain");
  }
  const { lists } = choices;
  const { buttonText, text } = describePlan(choices, form);
  const optionProperties = { choices, form, update, upload, getError };
  return html`<form class="stack" onSubmit=${handleSubmit(startRun)}>
    ${lists.error && html`<${Notice} kind="error" message=${lists.error}><a href=${formatRoute("lists")}>Go to Lists</a><//>`}
    <${Card} title="Your own knowledge">
      <${Choice}
        type="radio"
        name="source"
        checked=${!form.useModel}
        onChange=${() => update({ useModel: false })}
        title=${lists.n_lists ? "Learn from my lists" : "None yet"}
        text=${
          lists.n_lists
            ? `${formatCount(lists.n_lists, "list")} of ${formatCount(lists.n_species, "species")}. The model is saved with the results.`
            : html`This survey has no lists. <a href=${formatRoute("lists")}>Add some</a> at any
                time to improve the names.`
        }
      />
      <${Choice}
        type="radio"
        name="source"
        checked=${form.useModel}
        onChange=${() => update({ useModel: true })}
        title="Use a saved model"
        text="One that you retrained, or one from another survey."
      >
        ${form.useModel && html`<${ModelOptions} ...${optionProperties} error=${getError("model")} />`}
      <//>
    <//>
    <${Card} title="Pretrained network">
      <${Choice}
        type="checkbox"
        checked=${form.useNetwork}
        onChange=${({ target }) => update({ useNetwork: target.checked })}
        title="Use BirdNET"
        text="It knows 6,500 species and needs no lists. It is slower, and much more accurate at new sites."
      >
        ${form.useNetwork && html`<${NetworkOptions} ...${optionProperties} />`}
      <//>
    <//>
    <${Notice} kind="error" message=${getRequestError()} />
    <div class="row">
      <${Button} kind="primary large" type="submit" icon="play" disabled=${isJobRunning()}
        >${buttonText}<//
      >
      <span class="muted">${text}</span>
    </div>
  </form>`;
}

export function RunScreen() {
  const { job } = store;
  const [uploadCount, setUploadCount] = useState(0);
  const query = useQuery("run", {}, [uploadCount, isJobRunning()]);
  const isOwnJob = job && JOB_KINDS[job.kind].screen === "run";
  // The message of an invalid option starts with that option.
  const jobField = isOwnJob && FIELDS.find((field) => job.error.startsWith(`--${field}`));
  return html`<div class="page narrow">
    <${PageHeader}
      title="Run"
      text="Find every syllable and name it. Recordings that are already analysed are not analysed again."
    />
    ${
      (isOwnJob || isJobRunning()) &&
      html`<${JobPanel}>
        <${Button} href=${formatRoute("review")}>Review<//>
        <${Button} kind="primary" icon="arrow-right" href=${formatRoute("explore")}
          >Explore the results<//
        >
      <//>`
    }
    ${
      !isJobRunning() &&
      (query.data
        ? html`<${RunForm}
            choices=${query.data}
            jobField=${jobField}
            onUpload=${() => setUploadCount(uploadCount + 1)}
          />`
        : html`<${Placeholder} query=${query} />`)
    }
  </div>`;
}
