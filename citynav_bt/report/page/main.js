// Follows the address: `#episode=ID&decision=N` is an episode, and anything else the overview.

const RUN_TITLE = document.title;
const list = new EpisodeList(JSON.parse(byId("rows").textContent));
let page = null;
let overviewScroll = 0;

function wanted() {
  const id = address().get("episode");
  const number = Number.parseInt(address().get("decision"));
  return { id, row: list.rows.find((row) => row.id.toWellFormed() === id), decision: Number.isNaN(number) ? null : number - 1 };
}

function navigate() {
  const { id, row, decision } = wanted();
  if (row && row.id === page?.row.id) return page.show(decision);
  if (!byId("overview").hidden) overviewScroll = window.scrollY;
  page?.close();
  page = null;
  list.follow();
  document.title = row ? `${row.id} · ${RUN_TITLE}` : RUN_TITLE;
  byId("notice").hidden = Boolean(row) || id === null;
  fill(byId("notice"), `This run has no finished episode "${id}". Choose one from the list below.`);
  byId("overview").hidden = Boolean(row);
  fill(byId("episode")).hidden = !row;
  window.scrollTo(0, id === null ? overviewScroll : 0);
  if (row) load(row);
}

function load(row) {
  const missing = `${row.file} is missing. Keep this page in its run's folder, or run: citynav report RUN`;
  loadScript(row.file, () => page || fill(byId("episode"), html("p", { class: "card" }, missing)));
}

/** Called by an episode's script. */
function episodeLoaded(flight, trace) {
  const episode = { ...flight, trace: trace ?? undefined };
  const { row, decision } = wanted();
  if (row?.id !== episode.id) return;
  if (page) page.update(row, episode);
  else page = new EpisodePage(row, episode, list);
  page.show(decision);
}

window.addEventListener("hashchange", navigate);
window.addEventListener("pageshow", () => list.follow()); // Back may have refilled the controls
window.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const taken = event.altKey || event.metaKey || event.target.matches("select, #slider");
  if (!page || !step || taken) return;
  event.preventDefault();
  page.choose(page.index + step);
});
navigate();
