// The lists screen: its tabs, and the tab that shows how the checklists were read.

import {
  Button,
  Card,
  Checkbox,
  EmptyState,
  Field,
  FieldError,
  Notice,
  PageHeader,
  Placeholder,
  UploadButton,
} from "../components/basics.js";
import { postFiles, postJson } from "../lib/api.js";
import { capitalise, formatCount, formatNumber } from "../lib/format.js";
import { useQuery, useSubmission } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { ListenTab } from "./listen.js";

const CHECKLIST_SUFFIXES = ".csv,.tsv,.txt,.zip,.xlsx,.xlsm,.xlsb,.xls,.ods";
const ROLE_TITLES = {
  other: "Ignore",
  file: "File",
  species: "Species",
  common: "Common name",
  scientific: "Scientific name",
  others: "Other species",
  "species column": "This species",
  site: "Site",
  folder: "Directory or recorder",
  date: "Date",
  time: "Time of day",
  start: "Start",
  end: "End",
  duration: "Duration",
  count: "Count",
  present: "Present or absent",
  heard: "Heard",
  seen: "Seen",
  detection: "Heard or seen",
  "seen species": "Species only seen",
  genus: "Genus",
  corrected: "Corrected species",
  complete: "Complete list",
  checked: "Surveyed",
  verified: "Verified",
  confidence: "Confidence",
};
const DATE_ORDERS = [
  ["", "Detect"],
  ["dmy", "Day, month, year"],
  ["mdy", "Month, day, year"],
];

function TablePreview({ table, columns, onRole }) {
  function renderHeading(heading, index) {
    const role = columns[heading] ?? (table.roles[index] || "other");
    const titles = { [role]: capitalise(`${role} `), ...ROLE_TITLES };
    return html`<th scope="col">
      ${heading || "(no heading)"}
      <select
        class=${role === "other" ? "" : "assigned"}
        aria-label=${`Meaning of column ${heading}`}
        value=${role}
        onChange=${({ target }) => onRole(heading, target.value)}
      >
        ${Object.entries(titles).map(([value, title]) => html`<option value=${value}>${title}</option>`)}
      </select>
    </th>`;
  }
  return html`<div
    class="table-container"
    tabindex="0"
    role="region"
    aria-label=${`First rows of ${table.name}`}
  >
    <table class="preview">
      <thead>
        <tr>
          ${table.headings.map(renderHeading)}
        </tr>
      </thead>
      <tbody>
        ${table.rows.map(
          (row) =>
            html`<tr>
              ${table.headings.map((_, index) => html`<td>${row[index]}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

function Summary({ lists }) {
  const renderMessages = (title, messages) =>
    messages.length > 0 &&
    html`<details open=${messages.length <= 5}>
      <summary>${title}<span class="badge warning">${messages.length}</span></summary>
      <ul class="log" tabindex="0" aria-label=${title}>
        ${messages.map((message) => html`<li>${message}</li>`)}
      </ul>
    </details>`;
  return html`<${Card} title="What the lists say" text=${`${lists.summary}.`}>
    <ul class="chips">
      ${lists.species.map(({ name, n_lists }) => html`<li class="chip" title=${`On ${formatCount(n_lists, "list")}`}>${name}<small>${formatNumber(n_lists)}</small></li>`)}
    </ul>
    ${
      lists.uncertain_species.length > 0 &&
      html`<p class="hint">
        Only seen or unverified, and so weaker evidence: ${lists.uncertain_species.join(", ")}.
      </p>`
    }
    ${renderMessages("Rows to check", lists.warnings)}
    ${renderMessages("Hard or impossible to learn", lists.advice)}
  <//>`;
}

function ChecklistsTab() {
  const query = useQuery("lists");
  const { submit, error } = useSubmission();
  const lists = query.data;
  if (!lists) return html`<${Placeholder} query=${query} text="Reading the checklists…" />`;
  const { files, reading } = lists;
  const update = (send) => submit(async () => query.setData(await send()));
  const setReading = (changes) =>
    update(() => postJson("lists/reading", { ...reading, ...changes }));
  const setRole = (heading, role) =>
    setReading({ columns: { ...reading.columns, [heading]: role } });
  const getOptionError = (option) => lists.error?.includes(option) && lists.error;
  const optionError = getOptionError("--date-order") || getOptionError("--encoding");
  const faultyFile = !optionError && files.find((file) => lists.error?.includes(file.name));
  const uploadButton = html`<${UploadButton}
    accept=${CHECKLIST_SUFFIXES}
    multiple
    onFiles=${(chosen) => update(() => postFiles("lists/files", chosen))}
    >Load a checklist…<//
  >`;

  const renderFile = (file) =>
    html`<${Card}
      title=${file.name}
      text=${`${file.is_in_audio_directory ? "Found in the audio directory. " : ""}If a column was misunderstood, choose what it means.`}
      actions=${file.is_removable && html`<${Button} kind="quiet" icon="trash-2" onClick=${() => update(() => postJson("lists/remove", { path: file.path }))}>Remove<//>`}
    >
      ${file === faultyFile && html`<${Notice} kind="error" message=${lists.error} />`}
      ${file.tables.map((table) => html`${file.tables.length > 1 && html`<h3>${table.name}</h3>`}<${TablePreview} table=${table} columns=${reading.columns} onRole=${setRole} />`)}
    <//>`;

  return html`
    ${!faultyFile && !optionError && html`<${Notice} kind="error" message=${lists.error} />`}
    ${!lists.error && (lists.n_lists > 0 || files.length > 0) && html`<${Summary} lists=${lists} />`}
    ${files.map(renderFile)}
    ${
      files.length || lists.n_lists
        ? html`<div>${uploadButton}<${FieldError} message=${error?.message} /></div>`
        : html`<${Card}>
            <${EmptyState}
              icon="list-checks"
              title="No lists yet"
              text="Load a spreadsheet, a point-count sheet or an eBird export, or make lists here by listening. You can also run without any."
            >
              ${uploadButton}
              <${Button} icon="audio-lines" href=${formatRoute("lists", { tab: "listen" })}
                >Make lists by listening<//
              >
            <//>
            <${FieldError} message=${error?.message} />
          <//>`
    }
    <details open=${Boolean(optionError || reading.species_from_directories)}>
      <summary>Reading options</summary>
      <div class="form-grid">
        <${Field}
          label="Order in dates"
          options=${DATE_ORDERS}
          value=${reading.date_order ?? ""}
          error=${getOptionError("--date-order")}
          onValue=${(value) => setReading({ date_order: value || null })}
        />
        <${Field}
          label="Text encoding"
          hint="Leave empty to detect it, or name one, such as cp1251."
          defaultValue=${reading.encoding ?? ""}
          error=${getOptionError("--encoding")}
          onValue=${() => {}}
          onChange=${({ target }) => setReading({ encoding: target.value.trim() || null })}
        />
        <${Checkbox}
          checked=${reading.species_from_directories}
          onValue=${(value) => setReading({ species_from_directories: value })}
          >Each clip’s directory names its species<//
        >
      </div>
    </details>
  `;
}

export function ListsScreen({ tab }) {
  const isListening = tab === "listen";
  return html`<div class=${isListening ? "page full" : "page"}>
    <${PageHeader}
      title="Species lists"
      text="A list says which species were heard in some audio. birdmiml works out which syllable is whose."
    >
      <nav class="segments" aria-label="Source of lists">
        <a href=${formatRoute("lists")} aria-current=${!isListening && "page"}>Checklists</a>
        <a href=${formatRoute("lists", { tab: "listen" })} aria-current=${isListening && "page"}
          >Listen and list</a
        >
      </nav>
      <${Button} kind="primary" icon="arrow-right" href=${formatRoute("run")}>Next: Run<//>
    <//>
    ${isListening ? html`<${ListenTab} />` : html`<${ChecklistsTab} />`}
  </div>`;
}
