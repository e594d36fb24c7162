// An episode's map: the flight up to a decision, what was believed then, and what was chosen.

const LEAST_SUSPECT = 0.05; // the chance from which an object is marked

function routeOf({ placements }) {
  return placements.flatMap(({ path }) => path);
}

/** Returns what was believed at a decision: its own account, or else the latest before it. */
function believedAt(decisions, index) {
  const last = (has) => decisions.slice(0, index + 1).findLast(has) ?? {};
  const { hypotheses = [], likeliest, by_camera } = last((each) => each.hypotheses || each.likeliest);
  const { suspects = [] } = last((each) => each.suspects || each.likeliest || each.hypotheses);
  return { hypotheses, likeliest, by_camera, suspects };
}

class MapPanel {
  /** `choose` is called with the number of a decision that is clicked. */
  constructor(episode, choose) {
    Object.assign(this, { episode, choose, index: null, picked: null });
    this.chart = new Chart(episode, () => this.show(this.index));
    this.chart.picture.id = "map";
    this.zoom = html(
      "select",
      { id: "zoom", class: "pager", "aria-label": "What the map shows", change: () => this.show(this.index) },
      html("option", { value: "flight" }, "the whole flight"),
      html("option", { value: "decision" }, "this decision"),
      episode.city && html("option", { value: "city" }, "the whole city"),
    );
    this.legend = html("p", { class: "legend" });
    const toolbar = html("div", { class: "toolbar" }, html("h2", {}, "Map", html("small", {}, "north is up")), this.zoom);
    this.element = html("section", { class: "card" }, toolbar, this.chart.picture, this.chart.credit, this.legend);
  }

  get decisions() {
    return this.episode.trace?.decisions ?? [];
  }

  /** Shows the flight up to the end of a decision or, given null, all of it. */
  show(index) {
    const { chart, decisions } = this;
    const { trajectory, ending } = this.episode;
    const decision = decisions[index];
    const flown = trajectory.slice(0, decision ? decision.end_row + 1 : undefined);
    const { hypotheses, likeliest } = believedAt(decisions, index);
    const found = decision ? foundBy(this.episode.trace, index) : [];
    this.index = index;
    chart.frame(this.square(decision, hypotheses));
    chart.draw(
      [
        decision?.views?.map((view) => this.cone(view)),
        hypotheses.slice(1).map((rival, rank) => pathLine(`rival ${rank + 1 === this.picked ? "picked" : ""}`, routeOf(rival))),
        decisions.map((each) => each.route?.remembered && this.route("remembered", each)),
        [likeliest, decision?.route?.remembered ? null : hypotheses[0]].map((each) => each && pathLine("laid", routeOf(each))),
        foundStreets(found),
      ],
      [
        pathLine("to-come", trajectory),
        pathLine("casing", flown),
        pathLine("flown", flown),
        decision?.route && (!decision.hypotheses || decision.by_camera) && this.route("route", decision),
        decisions.map((each, number) => this.stop(each, number)),
        foundDots(chart, found, this.episode.names_wanted),
        decision && this.beliefs(index),
        chart.start(trajectory[0]),
        ending && chart.end(trajectory.at(-1)),
        this.routeMarks(likeliest ? [likeliest] : hypotheses),
        foundNames(chart, found, this.episode.names_wanted, this.zoom.value === "decision"),
        this.wrongStop(),
        this.drone(decision && (ending || index < decisions.length - 1) ? trajectory[decision.row] : trajectory.at(-1)),
      ],
    );
    fill(this.legend, this.key());
  }

  square(decision, hypotheses) {
    const { trajectory, frame, city, choices } = this.episode;
    const picked = hypotheses[this.picked] ? routeOf(hypotheses[this.picked]) : [];
    if (this.zoom.value === "decision" && decision) {
      const choice = choices[this.index];
      return squareAround([...trajectory.slice(decision.row, decision.end_row + 1), ...(choice ? [choice.position] : []), ...picked], 1.5);
    }
    return squareAround([...cornersOf(frame), ...(this.zoom.value === "city" ? cornersOf(city) : []), ...picked], 1);
  }

  /** The key is of the whole episode, so that it keeps its size from one decision to the next. */
  key() {
    const has = (part) => this.decisions.some((decision) => decision[part]);
    return [
      keyEntry("arrow", "drone", "the drone"),
      keyEntry("line", "flown", "flown"),
      keyEntry("line", "to-come", "flown later"),
      keyEntry("dot", "stop", "a decision"),
      this.episode.cause?.decision != null && keyEntry("dot", "wrong", "the first wrong one"),
      this.chart.key(),
      foundKey(this.episode),
      this.decisions.some(({ route, hypotheses, by_camera }) => route && (by_camera || !hypotheses)) && keyEntry("line", "route", "planned"),
      this.decisions.some(({ route }) => route?.remembered) && keyEntry("line", "remembered", has("hypotheses") ? "route chosen" : "remembered"),
      (has("likeliest") || has("by_camera")) && keyEntry("line", "laid", "where the plan likeliest lies"),
      (has("likeliest") || has("hypotheses")) && keyEntry("dot", "step-end", "end of a step"),
      this.decisions.some(({ hypotheses }) => hypotheses?.length > 1) && keyEntry("line", "rival", "rival route"),
      has("views") && keyEntry("wedge", "cone", "a view"),
      (has("suspects") || has("sightings")) && keyEntry("dot", "suspect", "a candidate, in its landmark's colour"),
      this.decisions.some(({ suspects }) => suspects?.some(({ footprint }) => footprint)) && keyEntry("square", "footprint", "the likeliest one's footprint"),
      this.episode.choices?.some(Boolean) && keyEntry("dot", "choice", "the one chosen"),
    ];
  }

  route(kind, { row, route }) {
    return pathLine(kind, [this.episode.trajectory[row], ...route.waypoints]);
  }

  routeMarks([chosen, ...rivals]) {
    const { chart } = this;
    const rivalEnd = (rival, rank) => [
      chart.dot(routeOf(rival).at(-1), 5, { class: "rival-end" }, `rival ${rank + 1}`),
      chart.text(routeOf(rival).at(-1), `rival ${rank + 1}: ${chanceText(rival.chance)}`, -13),
    ];
    const ends = Map.groupBy(chosen?.placements.filter(({ step }) => step >= 0) ?? [], ({ path }) => String(path.at(-1)));
    const stepEnd = (placements) => {
      const spot = placements[0].path.at(-1);
      const steps = `step ${[...new Set(placements.map(({ step }) => step + 1))].join(", ")}`;
      return [chart.dot(spot, 7, { class: "step-end" }, `end of ${steps}`), chart.text(spot, steps, -17, { class: "step" })];
    };
    return [[...ends.values()].map(stepEnd), rivals.map(rivalEnd)];
  }

  stop({ row }, index) {
    return this.chart.dot(this.episode.trajectory[row], 3.5, { class: "stop", click: () => this.choose(index) }, `decision ${index + 1}`);
  }

  wrongStop() {
    const index = this.episode.cause?.decision;
    const decision = this.decisions[index];
    const attributes = { class: "wrong", click: () => this.choose(index) };
    return decision && this.chart.dot(this.episode.trajectory[decision.row], 7, attributes, `decision ${index + 1}, the first that went wrong`);
  }

  cone({ camera: { x, y, yaw = 0 }, fov }) {
    const arc = Array.from({ length: 11 }, (_, step) => ahead([x, y], yaw + fov * (step / 10 - 0.5), 60 * this.chart.pixel));
    return svg("polygon", { class: "cone", points: pointsOf([[x, y], ...arc]) });
  }

  /** Marks the objects believed in or, where the tree keeps no belief, those just seen. */
  beliefs(index) {
    const { chart, decisions } = this;
    const { trace, choices } = this.episode;
    const colourOf = phraseColours(trace);
    const dot = (phrase, position, size, title) => chart.dot(position, size, { class: "suspect", fill: colourOf(phrase) }, title);
    // A place that may be several landmarks is marked as the one nearest in the plan to that sought.
    const remoteness = ({ landmark }) => Math.abs(landmark - (decisions[index].progress ?? 0));
    const likely = believedAt(decisions, index).suspects.filter(({ chance }) => chance >= LEAST_SUSPECT);
    const byPlace = Map.groupBy(likely.toSorted((a, b) => remoteness(a) - remoteness(b)), ({ position }) => String(position));
    const suspects = [...byPlace.values()].map(([first]) => first);
    const suspect = ({ landmark, position, chance, footprint }) => {
      const phrase = trace.landmarks[landmark]?.phrase ?? "";
      return [
        footprint && svg("polygon", { class: "footprint", points: pointsOf(footprint), style: `fill: ${colourOf(phrase)}` }),
        dot(phrase, position, 3 + 4 * chance, `${phrase}: ${chanceText(chance)}`),
        chart.text(position, chanceText(chance), -14),
      ];
    };
    const seen = decisions.some((each) => each.suspects) ? [] : bestSightings(decisions[index]);
    const choice = choices[index];
    return [
      suspects.map(suspect),
      seen.map(({ phrase, position }) => dot(phrase, position, 4, phrase)),
      choice && [chart.dot(choice.position, 11, { class: "choice" }, `chosen: ${choice.phrase}`), chart.text(choice.position, `chosen: ${choice.phrase}`, 20)],
    ];
  }

  drone(pose) {
    const corners = [[0, 15], [2.5, 12], [Math.PI, 4], [-2.5, 12]];
    const outline = corners.map(([turn, reach]) => ahead(pose, pose[3] + turn, reach * this.chart.pixel));
    return svg("polygon", { class: "drone", points: pointsOf(outline) });
  }
}
