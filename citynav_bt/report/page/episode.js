// One episode, with a slider over its decisions.

class EpisodePage {
  constructor(row, episode, list) {
    Object.assign(this, { row, episode });
    this.decisions = episode.trace?.decisions ?? [];
    this.map = new MapPanel(episode, (index) => this.choose(index));
    this.views = new ViewsPanel(episode);
    const panel = (title, hint, id) =>
      html("section", { class: "card" }, html("h2", {}, title, html("small", {}, hint)), html("ol", { id }));
    const traced = this.decisions.length > 0;
    fill(
      byId("episode"),
      this.heading(list),
      this.task(),
      traced && [this.stepper(), this.views.element],
      html(
        "div",
        { class: "panels" },
        this.map.element,
        traced && panel("Tree", "each node's last status in this decision", "tree"),
        traced && panel("Leaves", "in order, with prompts and replies", "leaves"),
        !traced && html("p", { class: "card" }, episode.trace_fault ?? "No leaf ran in this episode."),
      ),
    );
    this.drawInstruction(null);
    this.map.show(null);
  }

  heading(list) {
    const { row } = this;
    const facts = [
      `scene ${row.scene}`,
      row.difficulty,
      ...row.tags,
      `ended: ${this.episode.ending}`,
      counted(row.actions, "action"),
      row.ne != null && `NE ${row.ne.toFixed(1)} m · SPL ${percent(row.spl)} · nDTW ${percent(row.ndtw)}`,
    ];
    const link = (places, text) => {
      const other = list.neighbour(row, places);
      return other && html("a", { href: episodeLink(other) }, text);
    };
    return html(
      "div",
      { class: "toolbar heading" },
      html("a", { href: "#" }, "← All episodes"),
      html("h2", { id: "episode-id" }, row.id),
      outcomeBadge(row.outcome),
      html("span", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
      html("span", { class: "pager" }, link(-1, "‹ previous"), " ", link(1, "next ›")),
    );
  }

  task() {
    const { cause, error, trace } = this.episode;
    const evidence = cause?.decision != null && html("a", { href: episodeLink(this.row, cause.decision) }, ` See decision ${cause.decision + 1}.`);
    const traceback = trace?.traceback && html("details", {}, html("summary", {}, "Traceback"), html("pre", {}, trace.traceback));
    const diagnosis = cause ? [html("b", {}, `Cause: ${this.row.cause}. `), cause.evidence, evidence] : error && [error, traceback];
    return html(
      "section",
      { class: "card" },
      html("p", { id: "instruction", dir: "auto" }),
      html("p", { id: "landmarks" }),
      diagnosis && html("div", { id: "diagnosis" }, diagnosis),
    );
  }

  stepper() {
    const slide = (event) => this.choose(event.target.valueAsNumber - 1);
    return html(
      "div",
      { class: "card toolbar stepper" },
      html("span", { id: "position" }),
      html("button", { id: "earlier", "aria-label": "Previous decision", click: () => this.choose(this.index - 1) }, "‹"),
      html("input", { id: "slider", type: "range", min: 1, max: this.decisions.length, "aria-label": "Decision", input: slide }),
      html("button", { id: "later", "aria-label": "Next decision", click: () => this.choose(this.index + 1) }, "›"),
      html("span", { id: "whereabouts", class: "quiet" }),
    );
  }

  /** Shows a decision, and puts it in the address without adding to the history. */
  choose(index) {
    this.show(index);
    history.replaceState(null, "", episodeLink(this.row, this.index));
  }

  show(index) {
    this.index = Math.max(0, Math.min(index, this.decisions.length - 1));
    const decision = this.decisions[this.index];
    if (!decision) return;
    byId("slider").value = this.index + 1;
    byId("earlier").disabled = this.index === 0;
    byId("later").disabled = this.index === this.decisions.length - 1;
    fill(byId("position"), `Decision ${this.index + 1} of ${this.decisions.length}`);
    fill(byId("whereabouts"), this.whereabouts(decision));
    this.drawInstruction(decision.progress);
    this.views.show(decision);
    this.map.show(decision);
    drawTree(byId("tree"), this.episode.trace.nodes, decision);
    drawLeaves(byId("leaves"), this.episode.trace.nodes, decision);
  }

  whereabouts({ row, end_row }) {
    const { trajectory } = this.episode;
    const height = Math.round(trajectory[0][2] - trajectory[row][2]);
    const flying = end_row > row ? `actions ${row + 1}–${end_row}` : "no action";
    return `${Math.abs(height)} m ${height < 0 ? "below" : "above"} the start · ${flying}`;
  }

  drawInstruction(progress) {
    const landmarks = this.episode.trace?.landmarks ?? [];
    const state = (index) => (index === progress ? "sought" : index < progress ? "reached" : "");
    const chip = ({ phrase }, index) =>
      html("span", { class: `chip ${state(index)}` }, `${index < progress ? "✓" : index + 1} ${phrase}`);
    fill(byId("instruction"), markedUp(this.episode.instruction, landmarks, state));
    fill(byId("landmarks"), landmarks.map(chip));
  }
}

/** Returns an instruction's pieces, with its landmarks marked. Spans count code points. */
function markedUp(instruction, landmarks, state) {
  const letters = [...instruction];
  const pieces = [];
  let done = 0;
  const spans = landmarks.flatMap(({ span }, index) => (span ? [[...span, index]] : []));
  for (const [start, end, index] of spans.sort((a, b) => a[0] - b[0])) {
    if (start < done) continue;
    pieces.push(letters.slice(done, start).join(""));
    pieces.push(html("mark", { class: state(index) }, letters.slice(start, end).join("")));
    done = end;
  }
  return [pieces, letters.slice(done).join("")];
}
