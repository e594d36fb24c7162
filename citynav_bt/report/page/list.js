// The list of episodes. Only one page of it is ever in the document, however long the run.

const PAGE_ROWS = 100;
const FILTERS = ["outcome", "cause", "difficulty", "scene", "tags"];
const COLUMNS = [
  { key: "id", title: "episode", show: (id, row) => html("a", { href: episodeLink(row) }, id) },
  { key: "scene" },
  { key: "difficulty" },
  { key: "outcome", show: outcomeBadge },
  { key: "cause" },
  { key: "ne", title: "NE (m)", numeric: true, show: (metres) => metres.toFixed(1) },
  { key: "spl", title: "SPL", numeric: true, show: percent },
  { key: "ndtw", title: "nDTW", numeric: true, show: percent },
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

class EpisodeList {
  constructor(rows) {
    this.rows = rows;
    this.searchable = new Map(rows.map((row) => [row, `${row.id} ${row.instruction}`.toLowerCase()]));
    this.filters = new Map(FILTERS.map((key) => [key, this.filterFor(key)]));
    this.sort = { key: null, direction: 1 };

    fill(byId("filters"), [...this.filters.values()]);
    fill(byId("tallies"), this.bars("outcome"), this.bars("cause"));
    byId("search").addEventListener("input", () => this.select());
    byId("earlier-page").addEventListener("click", () => this.showFrom(this.first - PAGE_ROWS));
    byId("later-page").addEventListener("click", () => this.showFrom(this.first + PAGE_ROWS));
    this.select();
  }

  filterFor(key) {
    const values = [...tally(this.rows, key).keys()].sort(naturalOrder);
    return html(
      "select",
      { id: `filter-${key}`, "aria-label": key, hidden: values.length === 0, change: () => this.select() },
      html("option", { value: "" }, `any ${key === "tags" ? "tag" : key}`),
      values.map((value) => html("option", { value }, value)),
    );
  }

  bars(key) {
    const counts = [...tally(this.rows, key)].sort((a, b) => b[1] - a[1]);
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
    for (const [each, filter] of this.filters) filter.value = each === key ? value : "";
    byId("search").value = "";
    this.select();
    byId("list").scrollIntoView();
  }

  sortBy(key) {
    this.sort = { key, direction: key === this.sort.key ? -this.sort.direction : 1 };
    this.select();
  }

  select() {
    const text = byId("search").value.trim().toLowerCase();
    let rows = this.rows.filter((row) => this.searchable.get(row).includes(text));
    for (const [key, { value }] of this.filters) {
      if (value) rows = rows.filter((row) => [row[key]].flat().includes(value));
    }
    this.selected = this.sort.key ? rows.sort((a, b) => this.compare(a, b)) : rows;
    fill(byId("episodes").tHead, html("tr", {}, COLUMNS.map((column) => this.heading(column))));
    this.showFrom(0);
  }

  /** Rows without a value come last in both directions. */
  compare(a, b) {
    const [first, second] = [a[this.sort.key], b[this.sort.key]];
    if (first == null || second == null) return (first == null) - (second == null);
    const order = typeof first === "number" ? first - second : naturalOrder(first, second);
    return this.sort.direction * order;
  }

  heading({ key, title, numeric }) {
    const direction = this.sort.direction > 0 ? "ascending" : "descending";
    return html(
      "th",
      { class: numeric && "number", "aria-sort": key === this.sort.key && direction },
      html("button", { click: () => this.sortBy(key) }, title ?? key),
    );
  }

  showFrom(first) {
    const page = this.selected.slice(first, first + PAGE_ROWS);
    const total = counted(this.selected.length, "episode");
    this.first = first;
    fill(byId("episodes").tBodies[0], page.map(episodeRow));
    fill(byId("shown"), page.length < this.selected.length && `${first + 1}–${first + page.length} of `, total);
    byId("earlier-page").disabled = first === 0;
    byId("later-page").disabled = first + PAGE_ROWS >= this.selected.length;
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
