// The route is the URL fragment: `#/screen?parameter=value`.

import { encodeQuery } from "./api.js";

export function parseRoute() {
  const [, screen, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { screen, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function formatRoute(screen, parameters) {
  const query = encodeQuery(parameters);
  return `#/${screen}${query && `?${query}`}`;
}

export const navigate = (screen, parameters) => (location.hash = formatRoute(screen, parameters));

/** Change parameters of the current history entry without rendering. */
export function replaceParameters(changes) {
  const { screen, parameters } = parseRoute();
  history.replaceState(null, "", formatRoute(screen, { ...parameters, ...changes }));
}
