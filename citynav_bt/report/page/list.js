// The list of episodes. Only one page of it is ever in the document, however long the run.

const PAGE_ROWS = 100;
const FAILURES = "all failures";
const FILTERS = ["outcome", "cause", "difficulty", "scene", "tags"];
const COLUMNS = [
  { key: "id", title: "episode", show: (id, row) => html("a", { href: episodeLink(row) }, id) },
  { key: "scene" },
  { key: "difficulty" },
  { key: "outcome", show: (outcome, row) => [outcomeBadge(outcome), " ", guessBadge(row)] },
  { key: "cause", show: (cause, row) => (row.wrong == null ? cause : html("a", { href: episodeLink(row, row.wrong) }, cause)) },
  { key: "ne", title: "NE (m)", hint: "navigation error", numeric: true, show: (metres) => metres.toFixed(1) },
  { key: "spl", title: "SPL", hint: "success weighted by path length", numeric: true, show: percent },
  { key: "ndtw", title: "nDTW", hint: "normalised dynamic time warping", numeric: true, show: percent },
  { key: "actions", numeric: true },
  { key: "tokens", numeric: true },
  { key: "instruction" },
];
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Returns how many rows have each value of a key, which may hold one value, several or none. */
function tally(rows, key) {
  const counts = new Map();
  for (const value of rows.flatMap((row) => row[key] ?? [])) {
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

function valuesOf(row, key) {
  return [row[key], key === "outcome" && outcomeKind(row.outcome) === "failure" ? FAILURES : []].flat();
}

/** The controls only change the address, and the list only follows it, so the two always agree. */
class EpisodeList {
  constructor(rows) {
    const filter = (key) =>
      html("select", { id: `filter-${key}`, "aria-label": key, autocomplete: "off", change: (event) => this.change({ [key]: event.target.value }) });
    this.filters = new Map(FILTERS.map((key) => [key, filter(key)]));
    fill(byId("filters"), [...this.filters.values()]);
    fill(byId("episodes").tHead, html("tr", {}, COLUMNS.map((column) => this.heading(column))));
    byId("search").addEventListener("input", (event) => this.change({ search: event.target.value }));
    byId("earlier-page").addEventListener("click", () => this.change({ page: this.page - 1 }));
    byId("later-page").addEventListener("click", () => this.change({ page: this.page + 1 }));
    this.take(rows);
  }

  take(rows) {
    this.rows = rows;
    this.searchable = new Map(rows.map((row) => [row, `${row.id} ${row.instruction}`.toLowerCase()]));
    this.values = new Map(FILTERS.map((key) => [key, [...tally(rows, key).keys()].sort(naturalOrder)]));
    this.values.get("outcome").unshift(FAILURES);
    fill(byId("tallies"), this.bars("outcome"), this.bars("cause"));
  }

  bars(key) {
    const counts = [...tally(this.rows, key)].sort((a, b) => b[1] - a[1]);
    const failures = this.rows.filter((row) => outcomeKind(row.outcome) === "failure").length;
    if (key === "outcome" && failures) counts.push([FAILURES, failures]);
    const bar = ([value, count]) => html(
      "button",
      { class: "tally", click: () => this.listOnly(key, value) },
      html("span", {}, key === "cause" ? `cause: ${value}` : value),
      html("span", {}, count.toLocaleString("en")),
      html("span", {
        class: `bar ${key === "outcome" ? outcomeKind(value) : ""}`,
        style: `width: ${percent(count / this.rows.length)}%`,
      }),
    );
    return html("div", {}, counts.map(bar));
  }

  listOnly(key, value) {
    this.change({ ...Object.fromEntries(FILTERS.map((each) => [each, null])), search: null, [key]: value });
    byId("list").scrollIntoView();
  }

  change(values) {
    history.replaceState(null, "", addressWith({ page: null, episode: null, decision: null, ...values }));
    this.follow();
  }

  follow() {
    const wanted = address();
    const search = wanted.get("search") ?? "";
    if (byId("search").value !== search) byId("search").value = search;
    const text = search.trim().toLowerCase();
    let rows = this.rows.filter((row) => this.searchable.get(row).includes(text));
    for (const key of FILTERS) {
      const value = wanted.get(key) ?? "";
      this.offer(key, value);
      if (value) rows = rows.filter((row) => valuesOf(row, key).includes(value));
    }
    const [, descending, key] = (wanted.get("sort") ?? "").match(/^(-?)(.*)/);
    this.sort = { key, direction: descending ? -1 : 1 };
    this.selected = key ? rows.sort((a, b) => this.compare(a, b)) : rows;
    COLUMNS.forEach((column, place) => {
      byId("episodes").tHead.rows[0].cells[place].ariaSort = column.key === key ? (descending ? "descending" : "ascending") : null;
    });
    this.showPage(Number.parseInt(wanted.get("page")) || 1);
  }

  offer(key, chosen) {
    const values = [...new Set([...this.values.get(key), chosen].filter(Boolean))];
    const filter = this.filters.get(key);
    fill(filter, html("option", { value: "" }, `any ${key === "tags" ? "tag" : key}`), values.map((value) => html("option", { value }, value)));
    Object.assign(filter, { value: chosen, hidden: values.length === 0 });
  }

  /** Rows without a value come last in both directions. */
  compare(a, b) {
    const [first, second] = [a[this.sort.key], b[this.sort.key]];
    if (first == null || second == null) return (first == null) - (second == null);
    const order = typeof first === "number" ? first - second : naturalOrder(first, second);
    return this.sort.direction * order;
  }

  heading({ key, title, hint, numeric }) {
    const sort = () => this.change({ sort: address().get("sort") === key ? `-${key}` : key });
    return html("th", { class: numeric && "number" }, html("button", { title: hint, click: sort }, title ?? key));
  }

  showPage(number) {
    const pages = Math.ceil(this.selected.length / PAGE_ROWS);
    this.page = Math.max(1, Math.min(number, pages));
    const first = (this.page - 1) * PAGE_ROWS;
    const rows = this.selected.slice(first, first + PAGE_ROWS);
    fill(byId("episodes").tBodies[0], rows.map(episodeRow));
    fill(byId("shown"), pages > 1 && `${first + 1}–${first + rows.length} of `, counted(this.selected.length, "episode"));
    // A button that is disabled would drop the keyboard's focus.
    byId("earlier-page").ariaDisabled = this.page === 1;
    byId("later-page").ariaDisabled = this.page >= pages;
  }

  /** Returns the row that many places further down the list as it is filtered and sorted. */
  neighbour(row, places) {
    const rows = this.selected.includes(row) ? this.selected : this.rows;
    return rows[rows.indexOf(row) + places];
  }
}

function episodeRow(row) {
  const cell = ({ key, numeric, show = String }) =>
    html("td", { class: numeric ? "number" : key }, row[key] != null && show(row[key], row));
  const open = (event) => {
    if (!event.target.closest("a")) location.hash = episodeLink(row);
  };
  return html("tr", { click: open }, COLUMNS.map(cell));
}
