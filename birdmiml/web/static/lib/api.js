// The HTTP client. Every URL carries the launch's token and the id of this tab's survey.

import { getResultsVersion, store, trackPending, updateStore } from "./store.js";

const token = new URLSearchParams(location.search).get("token");

/** Encode `parameters` as a query string, omitting null and undefined values. */
export function encodeQuery(parameters = {}) {
  const entries = Object.entries(parameters).filter(([, value]) => value != null);
  return new URLSearchParams(entries).toString();
}

export const buildUrl = (path, parameters) =>
  `/${path}?${encodeQuery({ ...parameters, survey: store.survey?.id, token })}`;

export const buildFileUrl = (path) =>
  `/files/${token}/${store.survey.id}/${path.split("/").map(encodeURIComponent).join("/")}`;

/** Rejects with an Error that has the server's message, and its `field` if it names one. */
export async function fetchJson(url, options) {
  const rejectAsDisconnected = () => {
    throw new Error("birdmiml is not running. Start it again; your work is saved.");
  };
  const response = await fetch(url, options).catch(rejectAsDisconnected);
  if (response.status === 500) throw new Error("Unexpected error. The details are in birdmiml’s terminal or server.log.");
  const body = await response.json().catch(rejectAsDisconnected);
  if (!response.ok) throw Object.assign(new Error(body.error), { field: body.field });
  return body;
}

export const getJson = (path, parameters) =>
  trackPending(fetchJson(buildUrl(`api/${path}`, parameters)));

export function postJson(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body) };
  return trackPending(fetchJson(buildUrl(`api/${path}`), options));
}

export function postFiles(path, files) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  return trackPending(fetchJson(buildUrl(`api/${path}`), { method: "POST", body }));
}

/** Fetch the state of the survey and its job. A tab never changes survey by itself. */
export async function refreshState() {
  const surveyId = store.survey?.id;
  let changes;
  try {
    const state = await fetchJson(buildUrl("api/state"));
    const connectionError = "Another survey was opened in a different tab. Reload this page.";
    const isOtherSurvey = surveyId && state.survey?.id !== surveyId;
    changes = isOtherSurvey ? { connectionError } : { ...state, connectionError: "" };
  } catch (error) {
    changes = { connectionError: error.message };
  }
  const hasChanged = ([key, value]) => JSON.stringify(store[key]) !== JSON.stringify(value);
  if (store.survey?.id === surveyId && Object.entries(changes).some(hasChanged)) {
    updateStore(changes);
  }
}

/** Send a request that starts or changes a job, and show the job's new state. */
export async function postJob(path, body) {
  await postJson(path, body);
  await trackPending(refreshState());
}

export async function refreshLabels() {
  const version = getResultsVersion();
  const { model, species, colours, common_names } = await getJson("labels");
  const commonNames = new Map(common_names);
  updateStore({ labels: { version, model, species, colours: new Map(colours), commonNames } });
}
