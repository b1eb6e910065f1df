// The retrain screen: the job's progress, what changed, and the choice between the two models.

import {
  Button,
  Card,
  EmptyState,
  Notice,
  PageHeader,
  Placeholder,
  Table,
} from "../components/basics.js";
import { JobMessages, JobPanel } from "../components/job-panel.js";
import { postJob } from "../lib/api.js";
import { formatNumber } from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { formatRoute, navigate } from "../lib/router.js";
import { isJobRunning, showToast, store } from "../lib/store.js";

const OUTCOMES = {
  worse: { rank: 0, text: "Worse", className: "badge error" },
  better: { rank: 1, text: "Better", className: "badge success" },
  "no clear change": { rank: 2, text: "No clear change", className: "badge" },
  unmeasured: { rank: 3, text: "Not measured", className: "muted" },
};
const F1_EXPLANATION =
  "F1 measures agreement with your lists, each held out from training. A verdict that corrects a list can lower it. A change is clear if its 95% interval excludes zero. ";

export async function startRetraining() {
  await postJob("retrain");
  navigate("retrain");
}

const getOutcome = (change) => OUTCOMES[change?.outcome ?? "unmeasured"];
const formatChange = (change) =>
  change && `${change.before.toFixed(2)} → ${change.after.toFixed(2)}`;
const getDifference = ({ change }) => (change ? Math.abs(change.after - change.before) : 0);

function Comparison() {
  const query = useQuery("comparison");
  if (!query.data) return html`<${Placeholder} query=${query} />`;
  const { can_revert, overall_change, species } = query.data;
  const rows = species.toSorted(
    (a, b) =>
      getOutcome(a.change).rank - getOutcome(b.change).rank || getDifference(b) - getDifference(a),
  );
  const countOutcome = (outcome) =>
    species.filter(({ change }) => getOutcome(change) === outcome).length;
  async function decide(decision) {
    await postJob(`comparison/${decision}`);
    if (decision === "keep") showToast("The new model is in use");
    navigate(decision === "keep" ? "review" : "run");
  }
  const renderRow = ({ name, n_before, n_after, change }) =>
    html`<tr>
      <th scope="row" class="fill">${name}</th>
      ${
        overall_change &&
        html`<td><span class=${getOutcome(change).className}>${getOutcome(change).text}</span></td>
          <td class="number">${formatChange(change)}</td>`
      }
      <td class="number">${formatNumber(n_before)} → ${formatNumber(n_after)}</td>
    </tr>`;
  const isWorse = getOutcome(overall_change) === OUTCOMES.worse;
  const actions = html`
    ${can_revert && html`<${Button} kind=${isWorse && "primary"} icon="undo-2" action=${() => decide("revert")}>Return to the previous model<//>`}
    <${Button}
      kind=${!isWorse && "primary"}
      icon="check"
      disabled=${store.job?.kind === "retrain" && store.job.state !== "finished"}
      action=${() => decide("keep")}
      >Keep the new model<//
    >
  `;
  return html`
    ${
      overall_change
        ? html`<dl class="statistics">
            <div class="card">
              <dt>Overall F1</dt>
              <dd>
                ${formatChange(overall_change)}<small>${getOutcome(overall_change).text}</small>
              </dd>
            </div>
            <div class="card">
              <dt>Species clearly better</dt>
              <dd>${countOutcome(OUTCOMES.better)}</dd>
            </div>
            <div class="card">
              <dt>Species clearly worse</dt>
              <dd>${countOutcome(OUTCOMES.worse)}</dd>
            </div>
          </dl>`
        : html`<${Notice}
            message="Accuracy cannot be compared: that needs an earlier model that shares at least five lists with the new one. The counts below show what changed."
          />`
    }
    <${Card}
      class="comparison"
      title="What changed"
      text=${`${overall_change ? F1_EXPLANATION : ""}Your verdicts are kept either way.`}
    >
      <div class="row">${actions}</div>
      ${store.job?.kind === "retrain" && html`<${JobMessages} job=${store.job} />`}
      <${Table}
        label="Change by species"
        headings=${["Species", ...(overall_change ? ["Outcome", "#F1"] : []), "#Recordings"]}
        >${rows.map(renderRow)}<//
      >
    <//>
  `;
}

export function RetrainScreen() {
  const { job, survey } = store;
  const isOwnJob = job?.kind === "retrain";
  const hasComparison = survey.has_comparison && !isJobRunning();
  const showsJob = isJobRunning() || (isOwnJob && !(hasComparison && job.state === "finished"));
  return html`<div class="page narrow">
    <${PageHeader}
      title="Retrain"
      text="A new model learns from your lists and verdicts, and names the survey again."
    />
    ${showsJob && html`<${JobPanel}><${Button} kind="primary" href=${formatRoute("explore")}>Explore the results<//><//>`}
    ${hasComparison && html`<${Comparison} />`}
    ${
      !showsJob &&
      !hasComparison &&
      html`<${Card}>
        <${EmptyState}
          icon="circle-check"
          title="No model is waiting for a decision"
          text="Give more verdicts in Review, then retrain."
        >
          <${Button} kind="primary" href=${formatRoute("review")}>Go to Review<//>
        <//>
      <//>`
    }
  </div>`;
}
