// Preact with htm's templates. Interpolated strings become text, and are never parsed as HTML.

import { h } from "preact";
import htm from "../vendor/htm.js";

export * from "../vendor/preact-hooks.js";
export const html = htm.bind(h);

/** Join the truthy `names` for a class attribute. */
export const joinClasses = (...names) => names.filter(Boolean).join(" ");
