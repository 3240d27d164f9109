// The lanes of a race and the chart of scores. Both run from the first tick to the last.
const bar = (from, to, y, reach) => `M${from} ${y - reach}H${to}v${2 * reach}H${from}z`;
const diamond = (x, y, r) => `M${x} ${y - r}l${r} ${r}l${-r} ${r}l${-r} ${-r}z`;
// Each kind of mark has a shape of its own, so that none rests on colour.
const MARKS = {
  frozen: ["frozen", (x, y, r, from) => bar(from, x, y, r * 1.7)],
  thinking: ["thinking", (x, y, r, from) => bar(from, x, y, r * 0.8)],
  ok: ["landed", (x, y, r) => bar(x - 1, x + 1, y, r * 1.3)],
  slow: ["too slow", diamond],
  refused: [
    match.stage === "hands" ? "refused" : "other outcome",
    (x, y, r) => `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
  ],
  fault: ["fault", (x, y, r) => `M${x} ${y - r * 1.6}l${r * 1.6} ${r * 3}h${-r * 3.2}z`],
};
const MARK_OF_OUTCOME = new Map([
  ["ok", "ok"],
  ["too_slow", "slow"],
]);

let axis;

function drawHistory(view) {
  const { frames } = view;
  const changes = new Set(frames.map((frame) => `${frame.scores}`)).size;
  byId("race").hidden = !match.simultaneous;
  // A score that only moves at the very end says nothing as a chart.
  const fewest = match.simultaneous ? match.names.length + 1 : match.stage === "sheets" ? 2 : 0;
  byId("progress").hidden = changes <= fewest;
  byId("history").hidden = byId("race").hidden && byId("progress").hidden;
  byId("score-name").textContent = match.scoreName;
  const width = byId("history").clientWidth - 1.6 * rem();
  const [left, right] = [(width > 500 ? 7.5 : 2) * rem(), width - 0.5 * rem()];
  const last = Math.max(frames.at(-1).tick, 1);
  axis = { left, right, last, x: (tick) => left + ((right - left) * tick) / last };
  if (!byId("race").hidden) drawLanes(view);
  if (!byId("progress").hidden) drawChart(frames);
}

function show(figure, height, children) {
  figure.style.height = `${height}px`;
  figure.replaceChildren(...children, svg("path", { class: "cursor", d: `M0 0v${height}` }));
}

const keyEntry = (width, sample, name) =>
  html("span", "", svg("svg", { viewBox: `0 0 ${width} 12` }, sample), name);
const scoreLine = (seat, d) => svg("path", { class: `score hue-${seat} dash-${seat % 4}`, d });

function seatLabel(seat, y) {
  const name = [...match.names[seat]];
  const short =
    axis.left < 3 * rem() ? "" : name.slice(0, 12).join("") + (name.length > 12 ? "…" : "");
  return svg("text", { class: `name hue-${seat}`, y }, `${seat} ${short}`);
}

/** A lane's marks, each as [kind, tick, the tick that it began]. */
function laneMarks({ frames, stillThinking }, seat) {
  const marks = [];
  frames.forEach(({ move, inside, tick, frozen }, step) => {
    if (frozen?.[seat]) marks.push(["frozen", frames[step + 1]?.tick ?? tick, tick]);
    if (move?.seat !== seat) return;
    if (inside.asked < tick) marks.push(["thinking", tick, inside.asked]);
    const kind = inside.fault ? "fault" : (MARK_OF_OUTCOME.get(move.outcome) ?? "refused");
    marks.push([kind, tick, tick]);
  });
  if (seat in stillThinking) marks.push(["thinking", axis.last, stillThinking[seat]]);
  return marks;
}

function drawLanes(view) {
  const lane = 1.15 * rem();
  const used = new Set();
  const lanes = match.names.map((_, seat) => {
    const y = (seat + 0.5) * lane;
    const marks = laneMarks(view, seat);
    const paths = Object.entries(MARKS).map(([kind, [, shape]]) => {
      const own = marks.filter((mark) => mark[0] === kind);
      if (own.length) used.add(kind);
      const d = own
        .map(([, tick, from]) => shape(axis.x(tick), y, lane / 4.5, axis.x(from)))
        .join("");
      return d && svg("path", { class: `mark-${kind}`, d });
    });
    const rule = svg("path", { class: "rule", d: `M${axis.left} ${y}H${axis.right}` });
    return svg("g", { class: `lane hue-${seat}` }, rule, seatLabel(seat, y), ...paths);
  });
  show(byId("lanes"), lanes.length * lane, lanes);
  const key = [...used].map((kind) => {
    const [name, shape] = MARKS[kind];
    const isSpan = kind === "frozen" || kind === "thinking";
    const sample = svg("path", { class: `mark-${kind}`, d: shape(isSpan ? 16 : 8, 6, 3.5, 0) });
    return keyEntry(16, sample, name);
  });
  const length =
    counted(view.frames.at(-1).tick, "tick") + (match.tickMs ? ` of ${match.tickMs} ms` : "");
  byId("key").replaceChildren(...key, html("span", "", length));
}

function drawChart(frames) {
  const seats = [...match.names.keys()];
  const [height, pad] = [(match.simultaneous ? 3.6 : 5) * rem(), 0.4 * rem()];
  const top = frames.reduce((most, frame) => Math.max(most, ...frame.scores), 1);
  const bottom = frames.reduce((least, frame) => Math.min(least, ...frame.scores), 0);
  const y = (score) => height - pad - ((height - 2 * pad) * (score - bottom)) / (top - bottom);
  const scale = [bottom, top].flatMap((score) => [
    svg("path", { class: "rule", d: `M${axis.left} ${y(score)}H${axis.right}` }),
    svg(
      "text",
      { x: axis.left - 5, y: y(score), "text-anchor": "end" },
      scoreText(+score.toPrecision(3)),
    ),
  ]);
  const lines = seats.map((seat) => {
    const steps = frames.map((frame) => `H${axis.x(frame.tick)}V${y(frame.scores[seat])}`);
    const d = `M${axis.left} ${y(frames[0].scores[seat])}${steps.join("")}`;
    return scoreLine(seat, d);
  });
  show(byId("chart"), height, [...scale, ...lines]);
  const key = seats.map((seat) =>
    keyEntry(18, scoreLine(seat, "M0 6h18"), seatLabel(seat, 0).textContent),
  );
  byId("chart-key").replaceChildren(...key);
}

function moveCursor(tick) {
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.setAttribute("transform", `translate(${axis.x(tick)})`);
  }
}

/** The step of the mark under the pointer, or else the last one at that point in time. */
function stepAt(frames, { clientX, clientY, currentTarget }) {
  const box = currentTarget.getBoundingClientRect();
  const x = clientX - box.left;
  const lane = Math.floor(((clientY - box.top) / box.height) * match.names.length);
  let [found, nearest] = [-1, 0.5 * rem()];
  frames.forEach(({ move, tick }, step) => {
    const distance = Math.abs(axis.x(tick) - x);
    if (currentTarget.id === "lanes" && move?.seat === lane && distance < nearest) {
      [found, nearest] = [step, distance];
    }
  });
  const tick = Math.round(((x - axis.left) / (axis.right - axis.left)) * axis.last);
  return found >= 0 ? found : frames.findLastIndex((frame) => frame.tick <= tick);
}
