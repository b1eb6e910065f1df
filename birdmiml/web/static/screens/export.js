// The export screen: every format, the tables and the figures.

import {
  Button,
  Card,
  Checkbox,
  Field,
  Notice,
  PageHeader,
  Placeholder,
  Table,
} from "../components/basics.js";
import { JOB_KINDS, JobMessages, JobPanel } from "../components/job-panel.js";
import { buildFileUrl, buildUrl, postJob } from "../lib/api.js";
import { capitalise, formatBytes, formatCount } from "../lib/format.js";
import { useDraft, useQuery, useSubmission } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { isJobRunning, store } from "../lib/store.js";

const FILTERS = ["species", "min_score", "verified_only"];
const LABEL_OPTIONS = [...FILTERS, "level", "named_only"];
// `options` are the arguments of `export` that apply. A format without them is a job of its own.
const FORMATS = {
  summary: {
    title: "Summary and figures",
    text: "Species by site, activity by hour and day, and a methods paragraph.",
    options: FILTERS,
  },
  excel: { title: "Excel workbook", text: "The summary tables in one workbook.", options: FILTERS },
  clips: {
    title: "Audio clips",
    text: "The best or the verified songs of each species, as WAV files.",
    options: FILTERS,
  },
  occupancy: {
    title: "Occupancy",
    text: "Detection histories by site and visit, for R.",
    options: [...FILTERS, "visit"],
  },
  "darwin-core": {
    title: "Darwin Core",
    text: "An occurrence table for GBIF. Verified records only, by default.",
    options: ["species", "min_score", "include_unverified"],
  },
  raven: { title: "Raven", text: "A selection table for each recording.", options: LABEL_OPTIONS },
  audacity: {
    title: "Audacity",
    text: "A label track for each recording.",
    options: LABEL_OPTIONS,
  },
  birdnet: {
    title: "BirdNET",
    text: "Results in the layout that BirdNET’s tools read.",
    options: FILTERS,
  },
  evaluate: {
    title: "Accuracy report",
    text: "Which species to trust, by cross-validation on your lists.",
  },
  explain: {
    title: "Identification keys",
    text: "What the model listens for in each species, with typical syllables.",
  },
};
const DEFAULT_FORM = {
  species: "",
  min_score: "",
  visit: "",
  level: "syllable",
  named_only: false,
  verified_only: false,
  include_unverified: false,
};
const CHECKBOX_TEXTS = {
  verified_only: "Only what I verified",
  named_only: "Omit unnamed syllables",
  include_unverified: "Include unverified records",
};
const TEXT_FIELDS = ["species", "min_score", "visit"];

function buildArguments(format, form) {
  const species = form.species
    .split("\n")
    .map((name) => name.trim())
    .filter(Boolean);
  const values = {
    ...form,
    species: species.length ? species : null,
    min_score: form.min_score.replace(",", "."),
  };
  return {
    format,
    ...Object.fromEntries(FORMATS[format].options.map((name) => [name, values[name] || null])),
  };
}

function ExportForm({ format, job }) {
  const { title, text, options = [] } = FORMATS[format];
  const [form, setForm] = useDraft("export", DEFAULT_FORM);
  const { handleSubmit, getError } = useSubmission(TEXT_FIELDS);
  // The message of an invalid option starts with that option.
  const jobField = TEXT_FIELDS.find((name) => job?.error.startsWith(`--${name.replace("_", "-")}`));
  const bind = (name) => ({
    value: form[name],
    onValue: (value) => setForm({ ...form, [name]: value }),
    error: getError(name) || (name === jobField && job.error),
  });
  const start = () =>
    options.length
      ? postJob("exports", buildArguments(format, form))
      : postJob(`exports/${format}`);
  const renderCheckbox = (name) =>
    html`<${Checkbox} checked=${form[name]} onValue=${bind(name).onValue}
      >${CHECKBOX_TEXTS[name]}<//
    >`;
  return html`<${Card} title=${title} text=${text}>
    <form class="stack" onSubmit=${handleSubmit(start)}>
      ${
        options.length > 0 &&
        html`<div class="form-grid">
          <${Field}
            label="Species"
            multiline
            rows="2"
            hint="One on each line. Empty for all."
            ...${bind("species")}
          />
          <${Field}
            label="Minimum score"
            inputmode="decimal"
            hint="From 0 to 1. Empty for all."
            ...${bind("min_score")}
          />
          ${
            options.includes("level") &&
            html`<${Field}
              label="One row for each"
              options=${[
                ["syllable", "Syllable"],
                ["event", "Song"],
              ]}
              ...${bind("level")}
            />`
          }
          ${options.includes("visit") && html`<${Field} label="Length of a visit" hint="Such as 1h, 7d or recording. One day by default." ...${bind("visit")} />`}
        </div>`
      }
      <${Notice} kind="error" message=${getError() || (!jobField && job?.error)} />
      <div class="row">
        <${Button} kind="primary" type="submit" disabled=${isJobRunning()}
          >${options.length ? "Export" : "Create"}<//
        >
        ${options.filter((name) => name in CHECKBOX_TEXTS).map(renderCheckbox)}
      </div>
    </form>
  <//>`;
}

const FileLink = ({ file }) => html`<a href=${buildFileUrl(file.path)} download>${file.name}</a>`;

function ExportFiles({ format, job }) {
  const { data } = useQuery(`exports/${format}`, {}, [job?.start_time, job?.state]);
  if (!data?.n_files) return null;
  const { files, n_files, directory } = data;
  const renderFigure = (file) => {
    const url = `${buildFileUrl(file.path)}?time=${file.modified_time}`;
    const title = capitalise(file.name.replace(/\.png$/, " ").replace(/[_-]/g, " "));
    return html`<a href=${url} target="_blank"
      ><img src=${url} alt="" loading="lazy" />${title}</a
    >`;
  };
  const exportTime = new Date(1000 * Math.max(...files.map((file) => file.modified_time)));
  const timeText = exportTime.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return html`<${Card}
    title=${`${formatCount(n_files, "file")}, exported ${timeText}`}
    text=${html`<code>${directory}</code>`}
    actions=${html`<${Button} icon="download" href=${buildUrl(`api/exports/${format}/archive`)} download>Download all<//>`}
  >
    ${job && html`<${JobMessages} job=${job} />`}
    <div class=${FORMATS[format].options ? "figures" : "figures pages"}>
      ${files.filter(({ name }) => name.endsWith(".png")).map(renderFigure)}
    </div>
    <${Table} label="Exported files" headings=${["File", "#Size"]}>
      ${files.map(
        (file) =>
          html`<tr>
            <td class="fill"><${FileLink} file=${file} /></td>
            <td class="number">${formatBytes(file.size_bytes)}</td>
          </tr>`,
      )}
    <//>
  <//>`;
}

export function ExportScreen({ format: requestedFormat }) {
  const query = useQuery("exports", {}, [isJobRunning()]);
  if (!query.data) return html`<div class="page"><${Placeholder} query=${query} /></div>`;
  const { tables, has_report } = query.data;
  const formats = Object.keys(FORMATS);
  const lastFormat = store.job && JOB_KINDS[store.job.kind].screen === "export" && store.job.format;
  const format = [requestedFormat, lastFormat, formats[0]].find((name) => formats.includes(name));
  const job = format === lastFormat ? store.job : null;
  const renderLink = (name) =>
    html`<li>
      <a href=${formatRoute("export", { format: name })} aria-current=${name === format}
        ><span>${FORMATS[name].title}</span></a
      >
    </li>`;
  return html`<div class="page">
    <${PageHeader}
      title="Export"
      text="Every export applies your verdicts and thresholds, and is saved with the results."
    >
      ${has_report && html`<${Button} icon="external-link" href=${buildFileUrl("index.html")} target="_blank">Open the report<//>`}
    <//>
    <div class="split export">
      <nav class="card side" aria-label="Formats">
        <p class="side-heading">Formats</p>
        <ul class="side-list">
          ${formats.filter((name) => FORMATS[name].options).map(renderLink)}
        </ul>
        <p class="side-heading">About the model</p>
        <ul class="side-list">
          ${formats.filter((name) => !FORMATS[name].options).map(renderLink)}
        </ul>
        <p class="side-heading">Full tables</p>
        <ul class="side-list">
          ${tables.map((file) => html`<li><${FileLink} file=${file} /></li>`)}
        </ul>
      </nav>
      <div class="stack">
        <${ExportForm} key=${format} format=${format} job=${job} />
        ${(isJobRunning() || ["cancelled", "interrupted"].includes(job?.state)) && html`<${JobPanel} />`}
        ${!isJobRunning() && html`<${ExportFiles} key=${`files/${format}`} format=${format} job=${job} />`}
      </div>
    </div>
  </div>`;
}
