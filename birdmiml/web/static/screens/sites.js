// The form for each site's name, coordinates and time zone.

import { Button, Card, FieldError, Notice, Placeholder, Table } from "../components/basics.js";
import { postJson } from "../lib/api.js";
import { useDraft, useQuery, useSubmission } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { showToast, store } from "../lib/store.js";

const COLUMNS = [
  { heading: "site", title: "Site name" },
  { heading: "latitude", title: "Latitude", inputmode: "decimal" },
  { heading: "longitude", title: "Longitude", inputmode: "decimal" },
  { heading: "time zone", title: "Time zone", onFocus: attachZoneList },
];

/** Chromium's autofill copies the list for each field that has it, which is slow with many sites. */
function attachZoneList({ target }) {
  target.setAttribute("list", "time-zones");
}

function describeSource(row) {
  const period = (row.from || row.to) && `(${row.from || "start"} to ${row.to || "end"})`;
  return [row.folder, row.recorder, period].filter(Boolean).join(" ");
}

export function SitesForm() {
  const query = useQuery("sites");
  const [rows, setRows, hasChanges] = useDraft("sites", query.data?.rows ?? []);
  const fields = rows.flatMap((_, index) => COLUMNS.map(({ heading }) => `${index}.${heading}`));
  const { submit, handleSubmit, getError } = useSubmission(fields);
  if (!query.data) return html`<${Placeholder} query=${query} />`;

  async function saveRows() {
    query.setData(await postJson("sites", { rows }));
    setRows(null);
    showToast(
      store.survey.has_results ? "Sites saved. Run again to update the results." : "Sites saved",
    );
  }

  const firstZone = rows[0]?.["time zone"];
  const copyZone = () =>
    setRows(rows.map((row) => ({ ...row, "time zone": row["time zone"] || firstZone })));

  function renderCell({ heading, title, ...properties }, row, index) {
    const [error, errorId] = [getError(`${index}.${heading}`), `site-error-${index}`];
    return html`<td>
      <input
        aria-label=${`${title} of ${describeSource(row)}`}
        aria-invalid=${Boolean(error)}
        aria-describedby=${error ? errorId : undefined}
        value=${row[heading] ?? ""}
        onInput=${({ target }) => setRows(rows.with(index, { ...row, [heading]: target.value }))}
        ...${properties}
      />
      <${FieldError} id=${errorId} message=${error} />
    </td>`;
  }

  const renderRow = (row, index) =>
    html`<tr>
      <th scope="row">${describeSource(row)}</th>
      ${COLUMNS.map((column) => renderCell(column, row, index))}
      <td>
        <${Button}
          kind="quiet"
          icon="trash-2"
          label=${`Remove the row of ${describeSource(row)}`}
          onClick=${() => setRows(rows.toSpliced(index, 1))}
        />
      </td>
    </tr>`;

  return html`<${Card}
    class="sites"
    title="Sites, coordinates and time zones"
    text="Optional. Coordinates in decimal degrees, such as 51.48 and -0.12, give time from sunrise and narrow BirdNET’s candidates. A zone, such as Europe/London, converts the recorders’ clocks to local time."
  >
    <form class="stack" onSubmit=${handleSubmit(saveRows)}>
      <${Table}
        label="Sites"
        headings=${["Directory or recorder", ...COLUMNS.map(({ title }) => title), "Remove"]}
        >${rows.map(renderRow)}<//
      >
      <datalist id="time-zones">
        ${query.data.zones.map((zone) => html`<option value=${zone} />`)}
      </datalist>
      <${Notice} kind="error" message=${getError()} />
      <div class="row">
        <${Button} kind="primary" type="submit" disabled=${!hasChanges}>Save sites<//>
        ${firstZone && rows.some((row) => !row["time zone"]) && html`<${Button} onClick=${copyZone}>Use ${firstZone} for all<//>`}
        ${hasChanges && html`<${Button} kind="quiet" onClick=${() => submit(() => setRows(null))}>Discard changes<//>`}
      </div>
    </form>
  <//>`;
}
