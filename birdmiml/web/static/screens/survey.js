// The survey screen: what the audio directory contains, by site and day.

import { Button, Card, Notice, PageHeader, Placeholder, Table } from "../components/basics.js";
import {
  divideDays,
  formatCount,
  formatDay,
  formatDuration,
  formatNumber,
  toCssPercent,
} from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { html, useState } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { store } from "../lib/store.js";
import { SitesForm } from "./sites.js";

const MAX_PERIODS = 60;

const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);
const listDays = (sites) =>
  [...new Set(sites.flatMap((site) => Object.keys(site.days)))].filter(Boolean).sort();

function Statistics({ inventory }) {
  const days = listDays(inventory.sites);
  const statistics = [
    ["Recordings", formatNumber(inventory.n_recordings)],
    ["Audio", formatDuration(inventory.duration_s)],
    ["Sites", inventory.sites.filter((site) => site.name).length || "–"],
    ["Days", days.length || "–"],
    ["Problem files", formatNumber(inventory.n_problems)],
  ];
  return html`<dl class="statistics">
    ${statistics.map(
      ([title, value]) =>
        html`<div class="card">
          <dt>${title}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

function EffortTable({ sites }) {
  const days = listDays(sites);
  const periods = days.length ? divideDays(days, MAX_PERIODS) : { firstDays: [] };
  const durationsBySite = sites.map((site) => {
    const durationsS = periods.firstDays.map(() => 0);
    for (const day of Object.keys(site.days).filter(Boolean))
      durationsS[periods.getIndex(day)] += site.days[day];
    return durationsS;
  });
  const maxDurationS = Math.max(...durationsBySite.map((durationsS) => Math.max(...durationsS)));
  const periodTitles = periods.firstDays.map(formatDay);
  const renderCell = (durationS, index) =>
    durationS > 0 &&
    html`<i
      style=${{ gridColumn: `${index + 1}`, "--shade": toCssPercent(0.25 + (0.75 * durationS) / maxDurationS) }}
      title=${`${periodTitles[index]}: ${formatDuration(durationS)}`}
    />`;
  const renderRow = (site, index) => {
    const siteDays = listDays([site]);
    return html`<tr>
      <th scope="row">${site.name || "No site"}</th>
      <td class="number">${formatNumber(site.n_recordings)}</td>
      <td class="number">${formatDuration(sumValues(Object.values(site.days)))}</td>
      <td class="fill">
        ${
          siteDays.length
            ? html`<div
                class="effort"
                style=${{ "--columns": periodTitles.length }}
                role="img"
                aria-label=${`Audio on ${formatCount(siteDays.length, "day")}`}
              >
                ${durationsBySite[index].map(renderCell)}
              </div>`
            : html`<span class="muted">No date in the file names or headers</span>`
        }
      </td>
    </tr>`;
  };
  const range = [...new Set([days[0], days.at(-1)])].filter(Boolean).map(formatDay).join(" to ");
  const text =
    days.length > 0 &&
    `Each cell is ${formatCount(periods.daysPerPeriod, "day")}. Darker is more audio. Gaps over two weeks are shortened.`;
  return html`<${Card} title="Audio by site and day" text=${text}>
    <${Table} label="Audio by site" headings=${["Site", "#Recordings", "#Audio", range || "Days"]}
      >${sites.map(renderRow)}<//
    >
  <//>`;
}

function Problems({ inventory }) {
  const { problems, n_problems, clock_errors } = inventory;
  const renderRow = ({ file, status, reason }) =>
    html`<tr>
      <th scope="row" class="wrap">${file}</th>
      <td>
        <span class=${status === "failed" ? "badge error" : "badge warning"}
          >${status === "failed" ? "Unreadable" : "Damaged"}</span
        >
      </td>
      <td class="fill wrap">${reason}</td>
    </tr>`;
  const note = n_problems > problems.length ? " After a run, recordings.csv lists them all." : "";
  return html`
    ${clock_errors.map((message) => html`<${Notice} kind="warning" message=${`Check the clock: ${message}`} />`)}
    ${
      n_problems > 0 &&
      html`<${Card}
        title="Files that need attention"
        text=${`The readable part of a damaged file is analysed. An unreadable file is skipped.${note}`}
      >
        <${Table} label="Problem files" headings=${["File", "Status", "Cause"]}
          >${problems.map(renderRow)}<//
        >
      <//>`
    }
  `;
}

function InventoryTab({ scanCount }) {
  const query = useQuery("inventory", { rescan: scanCount || null });
  const inventory = query.data;
  if (!inventory)
    return html`<${Placeholder} query=${query} text="Reading the recordings’ headers…" />`;
  return html`
    <${Statistics} inventory=${inventory} />
    <${EffortTable} sites=${inventory.sites} />
    <${Problems} inventory=${inventory} />
  `;
}

export function SurveyScreen({ tab }) {
  const [scanCount, setScanCount] = useState(0);
  const { name, audio_directory, results_directory } = store.survey;
  const isSitesTab = tab === "sites";
  return html`<div class="page">
    <${PageHeader}
      title=${name}
      text=${html`Audio in <code>${audio_directory}</code><br />Results in <code>${results_directory}</code>`}
    >
      ${!isSitesTab && html`<${Button} kind="quiet" icon="refresh-cw" onClick=${() => setScanCount(scanCount + 1)}>Rescan<//>`}
      <nav class="segments" aria-label="Parts of the survey">
        <a href=${formatRoute("survey")} aria-current=${!isSitesTab && "page"}>Recordings</a>
        <a href=${formatRoute("survey", { tab: "sites" })} aria-current=${isSitesTab && "page"}
          >Sites</a
        >
      </nav>
      <${Button} kind="primary" icon="arrow-right" href=${formatRoute("lists")}>Next: Lists<//>
    <//>
    ${isSitesTab ? html`<${SitesForm} />` : html`<${InventoryTab} scanCount=${scanCount} />`}
  </div>`;
}
