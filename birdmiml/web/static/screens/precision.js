// Each species' estimated precision, and the thresholds for a target precision.

import { Button, Field, Notice, Placeholder, Swatch, Table } from "../components/basics.js";
import { getJson, postJson } from "../lib/api.js";
import { formatCount, formatNumber, formatPercent, toCssPercent } from "../lib/format.js";
import { useDraft, useQuery, useSubmission } from "../lib/hooks.js";
import { html, useState } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { showToast, store } from "../lib/store.js";

function Estimate({ precision: { estimate, low, high } }) {
  return html`<div class="estimate">
    <b>${formatPercent(estimate)}</b>
    <div class="scale" aria-hidden="true">
      <i style=${{ left: toCssPercent(low), width: toCssPercent(high - low) }} /><b
        style=${{ left: toCssPercent(estimate) }}
      />
    </div>
    <small>${formatPercent(low)} to ${formatPercent(high)}</small>
  </div>`;
}

function PrecisionRow({ row, hasThresholds }) {
  const { species, threshold, overall_precision, accepted_precision, n_needed } = row;
  const sampleRoute = formatRoute("review", { view: "sample", label: species });
  const isUnreachable = n_needed > row.n_syllables;
  const guidance = isUnreachable
    ? html`<span class="muted">Too few syllables to measure</span>`
    : html`<a href=${sampleRoute}
        >${n_needed ? `Judge ${formatCount(n_needed, "more song")}` : "Judge more"}</a
      >`;
  return html`<tr>
    <th scope="row"><${Swatch} label=${species} />${species}</th>
    <td class="number">${formatNumber(row.n_syllables)}</td>
    <td class="number">${formatNumber(row.n_verdicts)}</td>
    <td class="fill">
      <div class="row spread">
        ${overall_precision && html`<${Estimate} precision=${overall_precision} />`}${guidance}
      </div>
    </td>
    ${
      hasThresholds &&
      html`<td class="number">
        ${threshold?.toFixed(2)}
        ${threshold !== null && html`<small>keeps ${formatCount(row.n_accepted, "syllable")}${accepted_precision && `, ${formatPercent(accepted_precision.estimate)} right`}</small>`}
      </td>`
    }
  </tr>`;
}

export function PrecisionView({ label }) {
  const query = useQuery("precision", {}, [store.verdictRevision]);
  const [targetPercent, setTargetPercent] = useDraft("target-precision", "90");
  const [messages, setMessages] = useState([]);
  const { submit, handleSubmit, error } = useSubmission();
  if (!query.data) return html`<${Placeholder} query=${query} />`;

  /** Set the thresholds for `targetPrecision`, a fraction. 0 removes them. */
  async function updateThresholds(targetPrecision) {
    setMessages((await postJson("thresholds", { target_precision: targetPrecision })).messages);
    query.setData(await getJson("precision"));
    showToast(targetPrecision ? "Thresholds saved" : "Thresholds removed");
  }
  const rows = query.data.rows.filter(({ species }) => label === undefined || species === label);
  const hasThresholds = query.data.rows.some(({ threshold }) => threshold !== null);
  const headings = [
    "Species",
    "#Syllables",
    "#Songs judged",
    "Precision, with 95% interval",
    ...(hasThresholds ? ["#Threshold"] : []),
  ];
  return html`
    <div class="question">
      <h2>How often is each name right?</h2>
      <p class="muted">
        From your verdicts on this model in Sample, Grid and Doubtful, each song once. A species
        needs 10; 30 make the interval useful.
      </p>
    </div>
    <${Table} label="Precision by species" headings=${headings}>
      ${rows.map((row) => html`<${PrecisionRow} row=${row} hasThresholds=${hasThresholds} />`)}
    <//>
    <${Notice} message=${messages.join(" ")} />
    <form class="thresholds" onSubmit=${handleSubmit(() => updateThresholds(targetPercent / 100))}>
      <${Field}
        label="Target precision, %"
        type="number"
        min="1"
        max="100"
        required
        value=${targetPercent}
        onValue=${setTargetPercent}
        error=${error?.message}
        hint="Names that score below a species’ threshold become unknown in every output."
      >
        <${Button} type="submit">Set thresholds<//>
        ${hasThresholds && html`<${Button} kind="quiet" onClick=${() => submit(() => updateThresholds(0))}>Remove them<//>`}
      <//>
    </form>
  `;
}
