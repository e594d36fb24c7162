// The flight from above, in metres. North (x) is up and east (y) is right.

const MIN_SPAN_M = 140;

function pointsOf(positions) {
  return positions.map(([north, east]) => `${east},${-north}`).join(" ");
}

function pathLine(kind, positions) {
  return svg("polyline", { class: kind, points: pointsOf(positions) });
}

function circleAt([north, east], radius, attributes, title) {
  return svg("circle", { cx: east, cy: -north, r: radius, ...attributes }, svg("title", {}, title));
}

function ahead([north, east], yaw, metres) {
  return [north + metres * Math.cos(yaw), east + metres * Math.sin(yaw)];
}

/** Returns the square that holds some positions, with a margin. */
function squareAround(positions, margin) {
  const [norths, easts] = [0, 1].map((axis) => positions.map((position) => position[axis]));
  const [south, north, west, east] = [norths, easts].flatMap((all) => [Math.min(...all), Math.max(...all)]);
  const side = Math.max(margin * (north - south), margin * (east - west), MIN_SPAN_M);
  return { x: (west + east - side) / 2, y: -(south + north + side) / 2, side };
}

class MapPanel {
  /** `choose` is called with the number of a decision that is clicked. */
  constructor(episode, choose) {
    Object.assign(this, { episode, choose });
    this.decisions = episode.trace?.decisions ?? [];
    this.picture = svg("svg", { id: "map", role: "img", "aria-label": "The flight from above" });
    this.wholeCity = html("input", { type: "checkbox", change: () => this.show(this.decision) });
    const key = (kind, text) => html("span", { class: `key ${kind}` }, text);
    const legend = html(
      "p",
      { class: "legend" },
      episode.reference && key("reference", "reference"),
      key("flown", "flown"),
      this.decisions.some(({ route }) => route?.remembered) && key("remembered", "remembered"),
      key("route", "planned"),
      episode.backdrop && html("label", {}, this.wholeCity, "whole city"),
    );
    this.element = html("section", { class: "card" }, html("h2", {}, "Map", html("small", {}, "north is up")), this.picture, legend);
  }

  /** Shows the flight up to the end of a decision or, without one, all of it. */
  show(decision) {
    const { trajectory, reference } = this.episode;
    const frame = this.frame();
    const flown = trajectory.slice(0, decision ? decision.end_row + 1 : undefined);
    this.decision = decision;
    this.unit = frame.side / 100;
    this.picture.setAttribute("viewBox", `${frame.x} ${frame.y} ${frame.side} ${frame.side}`);
    fill(
      this.picture,
      this.backdrop(),
      decision?.views?.map((view) => this.cone(view)),
      this.decisions.map((each) => each.route?.remembered && this.route("remembered", each)),
      reference && [pathLine("casing", reference), pathLine("reference", reference)],
      this.truth(),
      pathLine("to-come", trajectory),
      pathLine("casing", flown),
      pathLine("flown", flown),
      decision?.route && this.route("route", decision),
      this.decisions.map((each, index) => this.stop(each, index)),
      decision && this.sightings(decision),
      this.labels(),
      this.drone(decision ? trajectory[decision.row] : trajectory.at(-1)),
      this.scaleBar(frame),
    );
  }

  frame() {
    const { trajectory, reference, landmarks, backdrop } = this.episode;
    if (this.wholeCity.checked) {
      return squareAround([[backdrop.south, backdrop.west], [backdrop.north, backdrop.east]], 1);
    }
    return squareAround([...trajectory, ...(reference ?? []), ...landmarks.map(({ position }) => position)], 1.4);
  }

  backdrop() {
    if (!this.episode.backdrop) return null;
    const { file, north, south, west, east } = this.episode.backdrop;
    return svg("image", { href: file, x: west, y: -north, width: east - west, height: north - south });
  }

  truth() {
    const { goal, goal_radius_m: radius, landmarks } = this.episode;
    const marks = landmarks.map(({ phrase, position, radius_m, lookalikes }) => [
      circleAt(position, radius_m + this.unit, { class: "landmark" }, phrase),
      lookalikes.map((other) => circleAt(other, radius_m + this.unit, { class: "lookalike" }, `another ${phrase}`)),
    ]);
    return [goal && circleAt(goal, radius, { class: "goal" }, `goal, ${radius} m around`), marks];
  }

  route(kind, { row, route }) {
    return pathLine(kind, [this.episode.trajectory[row], ...route.waypoints]);
  }

  stop({ row }, index) {
    const attributes = { class: "stop", click: () => this.choose(index) };
    return circleAt(this.episode.trajectory[row], 0.8 * this.unit, attributes, `decision ${index + 1}`);
  }

  cone({ camera: { x, y, yaw = 0 }, fov }) {
    const arc = Array.from({ length: 11 }, (_, step) => ahead([x, y], yaw + fov * (step / 10 - 0.5), 12 * this.unit));
    return svg("polygon", { class: "cone", points: pointsOf([[x, y], ...arc]) });
  }

  sightings(decision) {
    const colourOf = phraseColours(decision);
    const dot = ({ phrase, position }, size, colour) =>
      circleAt(position, size * this.unit, { class: "sighting", fill: colour }, phrase);
    return [
      bestSightings(decision).map((each) => dot(each, 0.8, colourOf(each.phrase))),
      decision.oroi && dot(decision.oroi, 1.5, CHOSEN_COLOUR),
    ];
  }

  labels() {
    const { trajectory, landmarks } = this.episode;
    return [
      this.text(trajectory[0][1], -trajectory[0][0] + 5.5 * this.unit, "start"),
      landmarks.map(({ phrase, position: [north, east], radius_m }) => this.text(east, -north - radius_m - 2.2 * this.unit, phrase)),
    ];
  }

  text(x, y, text) {
    return svg("text", { x, y, "font-size": 2.8 * this.unit, "stroke-width": 0.7 * this.unit }, text);
  }

  drone(pose) {
    const corners = [[0, 3], [2.5, 2.4], [Math.PI, 0.8], [-2.5, 2.4]];
    const outline = corners.map(([turn, reach]) => ahead(pose, pose[3] + turn, reach * this.unit));
    return svg("polygon", { class: "drone", points: pointsOf(outline) });
  }

  scaleBar({ x, y, side }) {
    const power = 10 ** Math.floor(Math.log10(side / 4));
    const metres = [5, 2, 1].map((step) => step * power).find((length) => length <= side / 4);
    const [left, level] = [x + 5 * this.unit, y + side - 4 * this.unit];
    const bar = svg("line", { class: "scale", x1: left, x2: left + metres, y1: level, y2: level });
    return [bar, this.text(left + metres / 2, level - 1.6 * this.unit, `${metres} m`)];
  }
}
