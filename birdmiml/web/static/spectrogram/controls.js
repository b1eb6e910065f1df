// Controls that zoom and pan a spectrogram.

import { Button } from "../components/basics.js";
import { formatOffset } from "../lib/format.js";
import { html } from "../lib/html.js";
import { fitView, getSpanS, zoomView } from "./view.js";

/** Return the zoom shortcuts for `useKeys`. */
export function getZoomActions(view, bounds, onView) {
  const zoomIn = () => onView(zoomView(view, 0.5, bounds));
  return { "+": zoomIn, "=": zoomIn, "-": () => onView(zoomView(view, 2, bounds)) };
}

export const ZoomButtons = ({ actions }) => html`
  <${Button} kind="quiet" icon="zoom-out" label="Zoom out" action=${actions["-"]} />
  <${Button} kind="quiet" icon="zoom-in" label="Zoom in" action=${actions["+"]} />
`;

export const PositionSlider = ({ view, bounds, onView }) =>
  getSpanS(view) < getSpanS(bounds) - 1e-6 &&
  html`<input
    type="range"
    aria-label="Position in the recording"
    aria-valuetext=${formatOffset(view.start_s)}
    min=${bounds.start_s}
    max=${bounds.end_s - getSpanS(view)}
    step="any"
    value=${view.start_s}
    onInput=${({ target }) => onView(fitView(Number(target.value), getSpanS(view), bounds))}
    onPointerUp=${({ target }) => target.blur()}
  />`;
