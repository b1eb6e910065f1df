// Shows the view that the address names, and restores the search and scroll position of each.
const searchInput = query("nav input");
let shownRoute = {};

function parseRoute() {
  const [view, parameters] = location.hash.slice(1).split(/\?(.*)/);
  return { view, ...Object.fromEntries(new URLSearchParams(parameters)) };
}

function saveViewState(fields) {
  history.replaceState({ ...history.state, search: searchInput.value, scrollY, ...fields }, "");
}

function renderRoute(route) {
  const isDetail = route.view === "recording" || (route.view === "species" && route.name !== undefined);
  const tab = { species: "species", recordings: "recordings", recording: "recordings" }[route.view] ?? "summary";
  const matches = searchSurvey(searchInput.value);
  activeAudio?.pause();
  for (const link of queryAll("nav a")) link.setAttribute("aria-current", link.hash === `#${tab}`);
  for (const section of queryAll("section")) section.hidden = section.id !== `${isDetail ? "detail" : tab}-view`;
  const createDetailView = tab === "species" ? createSpeciesView : createRecordingView;
  query("#detail-view").replaceChildren(isDetail ? createDetailView(route) : "");
  for (const item of queryAll("[data-label]")) item.hidden = !matches.labels.has(labels[item.dataset.label]);
  if (tab === "recordings" && !isDetail) renderRecordingList(route, matches);
  renderSearchStatus(matches, !(isDetail && tab === "species") && searchInput.value.trim());
  shownRoute = { ...route, tab, isDetail };
}

function renderSearchStatus(matches, searchText) {
  const labelCount = queryAll(".gallery [data-label]:not([hidden])").length;
  const link = createElement("a", { href: "#recordings" }, formatCount(matches.recordings.length, "recording"));
  const parts = labelCount || matches.recordings.length
    ? [`“${searchText}” matches ${formatCount(labelCount, "name")} and `, link, ". Counts are for the whole survey."]
    : [`Nothing matches “${searchText}”.`];
  query("#search-status").hidden = !searchText;
  query("#search-status span").replaceChildren(...parts);
}

function handleNavigation() {
  const route = parseRoute();
  const savedState = history.state;
  const isSameRecording = route.view === "recording" && route.file === shownRoute.file;
  const [previousScrollY, focusedId, timelineScrollTop] = [scrollY, document.activeElement?.id, query(".timeline")?.scrollTop];
  searchInput.value = savedState?.search ?? searchInput.value;
  renderRoute(route);
  const timeline = query(".timeline");
  if (timeline) timeline.scrollTop = isSameRecording ? timelineScrollTop : (query('.timeline [aria-current="true"]')?.offsetTop ?? 0) - 60;
  if (isSameRecording && focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
  const topScrollY = Math.min(previousScrollY, query("header").offsetHeight);
  scrollTo(0, savedState?.scrollY ?? (isSameRecording ? previousScrollY : topScrollY));
  if (isSameRecording && !savedState) query("#detail-view figure")?.scrollIntoView({ block: "nearest" });
}

function handleSearch() {
  // A search for one of the open recording's labels filters its timeline; any other leaves it.
  const terms = parseSearch(searchInput.value);
  const timelineLabels = [...queryAll(".timeline [data-label]")].map((row) => labels[row.dataset.label]);
  const filtersTimeline = timelineLabels.some((label) => matchesTerms(label, terms));
  if (shownRoute.isDetail && !filtersTimeline) history.pushState(null, "", `#${shownRoute.tab}`);
  renderRoute(parseRoute());
  scheduleSave();
}

// Browsers limit the rate of history updates.
let saveTimer;
function scheduleSave() {
  const { href } = location;
  clearTimeout(saveTimer);
  saveTimer = setTimeout(() => location.href === href && saveViewState(), 150);
}

function getDayAt({ target, clientX }) {
  const bounds = target.closest(".by-day")?.getBoundingClientRect();
  return bounds && survey.days[Math.floor(((clientX - bounds.left) / bounds.width) * survey.days.length)];
}

document.addEventListener("click", (event) => {
  const date = getDayAt(event);
  if (event.target.matches(".expander")) event.target.hidden = true;
  if (date || event.target.closest("a")) saveViewState();
  if (date) location.hash = formatRoute("recordings", { species: labels[event.target.closest("[data-label]").dataset.label].name, date });
});
query("#days")?.addEventListener("mousemove", (event) => (event.currentTarget.title = getDayAt(event) ?? ""));
query("#search-status button").addEventListener("click", () => {
  searchInput.value = "";
  handleSearch();
});
searchInput.addEventListener("input", handleSearch);
addEventListener("scroll", scheduleSave, { passive: true });
addEventListener("hashchange", handleNavigation);
history.scrollRestoration = "manual";
handleNavigation();
