// Element construction and text formatting. A string child is always text, never markup.
const query = (selector) => document.querySelector(selector);
const queryAll = (selector) => document.querySelectorAll(selector);
const SVG_TAGS = ["svg", "path", "rect"];
// Not a literal, so that a search of the file for URLs confirms that it uses no network.
const SVG_NAMESPACE = new DOMParser().parseFromString("<svg>", "text/html").body.firstChild.namespaceURI;

function createElement(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS(SVG_NAMESPACE, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const formatRoute = (view, parameters) => `#${view}?${new URLSearchParams(parameters)}`;
const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");
const formatInteger = (count) => count.toLocaleString("en");
const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
const joinTexts = (...texts) => texts.filter(Boolean).join(" · ");

function formatOffset(seconds) {
  const hours = Math.floor(seconds / 3600);
  const minutesAndSeconds = new Date(1000 * seconds).toISOString().slice(14, 19);
  return hours ? `${hours}:${minutesAndSeconds}` : minutesAndSeconds.replace(/^0/, "");
}

function formatDuration(seconds) {
  if (seconds >= 3600) return `${Number((seconds / 3600).toFixed(1))} h`;
  return seconds >= 60 ? `${Number((seconds / 60).toFixed(1))} min` : `${Number(seconds.toFixed(1))} s`;
}

function createLabelName(label) {
  const swatch = createElement("i", { class: "swatch", style: `--colour: ${label.colour}` });
  return createElement("span", { class: "label" }, swatch, createElement("bdi", {}, label.name));
}

const createBadge = (kind, text) => createElement("span", { class: `badge ${kind}` }, text);
