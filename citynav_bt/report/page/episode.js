// One episode, with a slider over its decisions.

const ENDINGS = {
  stop: "it stopped by itself",
  collision: "it hit something",
  budget: "it ran out of actions",
  error: "a leaf raised an error",
  gave_up: "its tree ended without a stop",
};

class EpisodePage {
  constructor(row, episode, list) {
    Object.assign(this, { row, episode, list, index: 0 });
    this.map = new MapPanel(episode, (index) => this.choose(index));
    this.views = new ViewsPanel(episode);
    const panel = (title, hint, id, more) =>
      html("section", { class: "card" }, html("h2", {}, title, html("small", {}, hint)), html("ol", { id }), more);
    const traced = this.decisions.length > 0;
    const beside = traced
      ? html("div", {}, this.views.element, html("section", { class: "card", id: "belief" }))
      : html("p", { class: "card" }, episode.trace_fault ?? "No leaf ran in this episode.");
    fill(
      byId("episode"),
      html("div", { class: "toolbar heading", id: "heading" }),
      html("section", { class: "card", id: "task" }),
      html("div", { id: "decision" }, [
        traced && this.stepper(),
        html("div", { class: "panels" }, this.map.element, beside),
        traced && html("div", { class: "panels" }, [
          panel("Tree", "each node's last status in this decision", "tree", statusKey()),
          panel("Leaves", "in order, with prompts, replies and what each wrote", "leaves"),
        ]),
      ]),
    );
    this.update(row, episode);
  }

  get decisions() {
    return this.episode.trace?.decisions ?? [];
  }

  /** Takes newer data of the same episode, as a flight goes on. */
  update(row, episode) {
    this.row = row;
    Object.assign(this.episode, episode);
    fill(byId("heading"), this.heading());
    fill(byId("task"), planOf(this.episode), this.diagnosis(), this.earlierCause());
    if (this.decisions.length === 0) this.map.show(null);
  }

  close() {
    this.map.chart.closed.abort();
  }

  heading() {
    const { row } = this;
    const facts = [
      `scene ${row.scene}`,
      row.difficulty,
      ...row.tags,
      row.guessed ? "it stopped where it was not sure" : ENDINGS[this.episode.ending],
      this.episode.limit,
      counted(this.episode.trajectory.length - 1, "action"),
      row.ne != null && `ended ${row.ne.toFixed(1)} m from the goal · SPL ${percent(row.spl)} · nDTW ${percent(row.ndtw)}`,
    ];
    const link = (places, text) => {
      const other = this.list.neighbour(row, places);
      return other && html("a", { href: episodeLink(other) }, text);
    };
    return [
      html("a", { href: addressWith({ episode: null, decision: null }) }, "← All episodes"),
      html("h2", { id: "episode-id" }, row.id),
      outcomeBadge(row.outcome),
      guessBadge(row),
      html("span", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
      html("span", { class: "pager" }, link(-1, "‹ previous"), " ", link(1, "next ›")),
    ];
  }

  diagnosis() {
    const { cause, error, trace } = this.episode;
    if (!cause && !error) return null;
    const reveal = () => byId("decision").scrollIntoView();
    const link = this.decisions[cause?.decision] &&
      html("a", { href: episodeLink(this.row, cause.decision), click: reveal }, `See decision ${cause.decision + 1}, the first that went wrong.`);
    const traceback = trace?.traceback && html("details", {}, html("summary", {}, "Traceback"), html("pre", {}, trace.traceback));
    const words = [cause?.kind !== "error" && cause?.evidence, error].filter(Boolean).join(" ");
    return html("div", { id: "diagnosis" }, cause && html("b", {}, `Cause: ${this.row.cause}. `), words, " ", link, traceback);
  }

  earlierCause() {
    const { earlier_cause: cause } = this.episode;
    return cause && html("p", { id: "earlier-cause", class: "quiet" }, `Your cause of its earlier flight, which ended in error: ${cause.kind}. ${cause.evidence}`);
  }

  stepper() {
    const slide = (event) => this.choose(event.target.valueAsNumber - 1);
    return html(
      "div",
      { class: "card toolbar stepper" },
      html("span", { id: "position" }),
      html("button", { id: "earlier", "aria-label": "Previous decision", click: () => this.choose(this.index - 1) }, "‹"),
      html("input", { id: "slider", type: "range", min: 1, "aria-label": "Decision", input: slide }),
      html("button", { id: "later", "aria-label": "Next decision", click: () => this.choose(this.index + 1) }, "›"),
      html("span", { id: "whereabouts", class: "quiet" }),
    );
  }

  /** Shows a decision, and puts it in the address without adding to the history. */
  choose(index) {
    this.show(index);
    history.replaceState(null, "", episodeLink(this.row, this.index));
  }

  /** Shows a decision. Given null: a flight's latest, or else the first that has much to show. */
  show(index) {
    const { episode, decisions } = this;
    const last = decisions.length - 1;
    index ??= episode.ending ? decisions.findIndex(({ views, hypotheses, likeliest }) => views || hypotheses || likeliest) : last;
    this.index = Math.max(0, Math.min(index, last));
    const decision = decisions[this.index];
    if (!decision) return;
    Object.assign(byId("slider"), { max: decisions.length, value: this.index + 1 });
    byId("earlier").ariaDisabled = this.index === 0;
    byId("later").ariaDisabled = this.index === last;
    fill(byId("position"), `Decision ${this.index + 1} of ${decisions.length}`);
    fill(byId("whereabouts"), this.whereabouts(decision));
    const flying = this.index === last && !episode.ending;
    outlineStep(episode.steps, flying ? decision.end_row : decision.row);
    fill(byId("belief"), beliefOf(episode, this.index, (rank) => this.pick(rank)));
    this.views.show(this.index);
    this.pick(null);
    const ending = this.index === last && episode.ending;
    drawTree(byId("tree"), episode.trace.nodes, decision, ending);
    drawLeaves(byId("leaves"), episode.trace.nodes, decision, ending, flying);
  }

  pick(rank) {
    this.map.picked = rank;
    this.map.show(this.index);
  }

  whereabouts({ row, end_row }) {
    const { trajectory } = this.episode;
    const height = Math.round(trajectory[0][2] - trajectory[row][2]);
    const flying = ["no action", `action ${end_row}`][end_row - row] ?? `actions ${row + 1}–${end_row}`;
    return `${Math.abs(height)} m ${height < 0 ? "below" : "above"} the start · ${flying}`;
  }
}
