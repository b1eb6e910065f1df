// The progress, messages and controls of the survey's job.

import { postJob } from "../lib/api.js";
import { formatDuration, formatPercent, toCssPercent } from "../lib/format.js";
import { html, joinClasses } from "../lib/html.js";
import { store } from "../lib/store.js";
import { Button, Card, Notice } from "./basics.js";

export const JOB_KINDS = {
  run: { title: "Analysis", screen: "run" },
  retrain: { title: "Retraining", screen: "retrain" },
  export: { title: "Export", screen: "export" },
  evaluate: { title: "Evaluation", screen: "export" },
  explain: { title: "Drawing keys", screen: "export" },
  index: { title: "Indexing", screen: "run" },
};

const MAX_WARNINGS = 3;
const STATE_TEXTS = {
  running: "in progress",
  finished: "finished",
  failed: "failed",
  cancelled: "cancelled",
  interrupted: "was interrupted",
};

export const describeJob = ({ kind, state }) => `${JOB_KINDS[kind].title} ${STATE_TEXTS[state]}`;

export const ProgressBar = ({ fraction, label }) =>
  html`<div
    class=${joinClasses("progress-bar", fraction === null && "indeterminate")}
    role="progressbar"
    aria-label=${label}
    aria-valuenow=${fraction === null ? undefined : Math.round(100 * fraction)}
  >
    <i style=${{ width: toCssPercent(fraction ?? 0.3) }} />
  </div>`;

function Progress({ job }) {
  const { stage, fraction, remaining_s, is_cancelling } = job;
  const details = [
    fraction !== null && formatPercent(fraction),
    remaining_s !== null && `about ${formatDuration(Math.max(remaining_s, 1))} left in this step`,
  ];
  return html`
    <div class="row spread">
      <b>${is_cancelling ? "Cancelling" : stage}…</b>
      <span class="muted">${details.filter(Boolean).join(" · ")}</span>
    </div>
    <${ProgressBar} fraction=${fraction || null} label=${stage} />
  `;
}

/** Show the latest job. `children` are its follow-up actions, shown once it has finished. */
export function JobPanel({ children }) {
  const { job } = store;
  const resumeButton = html`<${Button}
    kind="primary"
    icon="play"
    action=${() => postJob("job/resume")}
    >Resume<//
  >`;
  const actions = {
    running: html`<${Button} disabled=${job.is_cancelling} action=${() => postJob("job/cancel")}
      >Cancel<//
    >`,
    finished: children,
    cancelled: resumeButton,
    interrupted: resumeButton,
  };
  const texts = {
    running: "You can close this tab. The job continues, and resumes if it is interrupted.",
    finished: job.messages
      .findLast(({ text }) => /^(Found|Wrote) /.test(text))
      ?.text.replace(/\. Open .*/, "."),
    cancelled: "Finished recordings are kept.",
    interrupted: "Finished recordings are kept.",
  };
  return html`<${Card}
    class=${`job ${job.state}`}
    title=${describeJob(job)}
    text=${texts[job.state]}
    actions=${actions[job.state]}
  >
    ${job.state === "running" && html`<${Progress} job=${job} />`}
    <${Notice} kind="error" message=${job.error} />
    <${JobMessages} job=${job} />
  <//>`;
}

/** The first warnings of `job`, and all its messages on request. */
export function JobMessages({ job: { messages } }) {
  const warnings = messages.filter((message) => message.is_warning).slice(0, MAX_WARNINGS);
  return html`
    ${warnings.map(({ text }) => html`<${Notice} kind="warning" message=${text} />`)}
    ${
      messages.length > 0 &&
      html`<details>
        <summary>All messages (${messages.length})</summary>
        <ul class="log" tabindex="0" aria-label="Messages">
          ${messages.map(({ text, is_warning }) => html`<li class=${is_warning ? "warning" : ""}>${text}</li>`)}
        </ul>
      </details>`
    }
  `;
}
