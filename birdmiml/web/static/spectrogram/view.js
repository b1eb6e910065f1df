// A view is an interval of a recording: { start_s, end_s }. These functions pan and zoom it.

import { clamp, toCssPercent } from "../lib/format.js";

export const WINDOW_S = 10;
// A wider view shows a sampled spectrogram, without syllables.
export const MAX_DETAILED_SPAN_S = 65;
// What is out of view is requested after this delay, so that it does not slow what is in view.
export const PREFETCH_DELAY_MS = 400;
const MIN_SPAN_S = 0.5;

export const getSpanS = (view) => view.end_s - view.start_s;
export const isDetailed = (view) => getSpanS(view) <= MAX_DETAILED_SPAN_S;
export const overlapsView = (box, view) => box.end_s > view.start_s && box.start_s < view.end_s;

/** Return the view of `spanS` from `startS`, moved and shrunk to fit within `bounds`. */
export function fitView(startS, spanS, bounds) {
  const fittedSpanS = Math.min(Math.max(spanS, MIN_SPAN_S), getSpanS(bounds));
  const start_s = clamp(startS, bounds.start_s, bounds.end_s - fittedSpanS);
  return { start_s, end_s: start_s + fittedSpanS };
}

export const panView = (view, fraction, bounds) =>
  fitView(view.start_s + fraction * getSpanS(view), getSpanS(view), bounds);

/** Multiply the span by `factor`, keeping the time at `anchorFraction` of the width fixed. */
export function zoomView(view, factor, bounds, anchorFraction = 0.5) {
  const spanS = clamp(getSpanS(view) * factor, MIN_SPAN_S, getSpanS(bounds));
  return fitView(view.start_s + anchorFraction * (getSpanS(view) - spanS), spanS, bounds);
}

/** Return the start of each aligned interval of `intervalS` that overlaps `view`, within `bounds`. */
export function listIntervalStarts(view, intervalS, bounds, marginCount = 0) {
  const firstS = Math.max(view.start_s - marginCount * intervalS, bounds.start_s);
  const lastS = Math.min(view.end_s + marginCount * intervalS, bounds.end_s);
  const firstIndex = Math.floor(firstS / intervalS);
  const length = Math.ceil(lastS / intervalS) - firstIndex;
  return Array.from({ length }, (_, index) => (firstIndex + index) * intervalS);
}

/** Return the CSS position of `interval` within `view`. */
export const computeIntervalStyle = (interval, view) => ({
  left: toCssPercent((interval.start_s - view.start_s) / getSpanS(view)),
  width: toCssPercent(getSpanS(interval) / getSpanS(view)),
});

/** Return the CSS position of `box` within `view`, whose top is at `topHz`. */
export const computeBoxStyle = (box, view, topHz) => ({
  ...computeIntervalStyle(box, view),
  bottom: toCssPercent(box.low_hz / topHz),
  height: toCssPercent((box.high_hz - box.low_hz) / topHz),
});
