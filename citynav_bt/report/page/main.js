// Follows the address: `#episode=ID&decision=N` is an episode, and anything else the overview.

const rows = JSON.parse(byId("rows").textContent);
const list = new EpisodeList(rows);
let page = null;
let overviewScroll = 0;

function wanted() {
  const address = new URLSearchParams(location.hash.slice(1));
  const row = rows.find(({ id }) => id.toWellFormed() === address.get("episode"));
  return { row, decision: (Number.parseInt(address.get("decision")) || 1) - 1 };
}

function navigate() {
  const { row, decision } = wanted();
  if (row && row === page?.row) return page.show(decision);
  if (!byId("overview").hidden) overviewScroll = window.scrollY;
  page = null;
  byId("overview").hidden = Boolean(row);
  byId("episode").hidden = !row;
  window.scrollTo(0, row ? 0 : overviewScroll);
  if (row) load(row);
}

/** A page opened from disk may not fetch files, but it may load scripts. */
function load(row) {
  const missing = `${row.file} is missing. Keep this page in its run's folder, or run: citynav report RUN`;
  const script = html("script", {
    src: row.file,
    load: () => script.remove(),
    error: () => fill(byId("episode"), html("p", { class: "card" }, missing)),
  });
  fill(byId("episode"));
  document.body.append(script);
}

/** Called by an episode's script. */
function episodeLoaded(episode) {
  const { row, decision } = wanted();
  if (row?.id !== episode.id) return;
  page = new EpisodePage(row, episode, list);
  page.show(decision);
}

window.addEventListener("hashchange", navigate);
window.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const taken = event.altKey || event.metaKey || event.target.matches("select, #slider");
  if (page && step && !taken) page.choose(page.index + step);
});
navigate();
