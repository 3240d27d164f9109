// What the table has in every game: the seats, the caption and the verdict.
// The rest is drawn by a stage, which has `setUp`, `fit`, `draw` and `status`.
const table = byId("table");
const zone = (name) => table.querySelector(`[data-zone="${name}"]`);
const stage = () => ({ hands: HANDS, rows: ROWS, sheets: SHEETS })[match.stage];
const PLACES = ["1st", "2nd", "3rd"];
const SMALLEST_CARD = 24;
const ROOMY_CARD = 46; // for its colour's whole name

function setUpTable(start) {
  const seats = match.names.map((name, seat) => {
    const head = html(
      "header",
      "",
      badge(seat),
      fill(html("h2"), { title: name }, [name]),
      html("span", "status"),
    );
    const hand = fill(html("div", "hand"), { "data-zone": seat }, []);
    return html("section", `seat hue-${seat}`, head, hand);
  });
  table.classList.add(`of-${match.stage}`);
  table.classList.toggle("crowded", seats.length > 3);
  stage().setUp(seats, start);
}

/** Half of the seats face the others across the middle. */
function seatAround(seats, far = Math.floor(seats.length / 2)) {
  byId("far").replaceChildren(...seats.slice(0, far));
  byId("near").replaceChildren(...seats.slice(far));
}

/** The result, with a link to each fault that this view knows of. */
function drawVerdict(frames, addressOf) {
  const links = frames.flatMap(({ move, inside }, step) => {
    if (!inside?.fault) return [];
    const text = `See seat ${move.seat}’s ${inside.fault.kind === "illegal" ? "illegal move" : inside.fault.kind}`;
    return [" ", fill(html("a"), { href: addressOf(step) }, [text])];
  });
  byId("verdict").replaceChildren(match.verdict, ...links);
}

/** With the fullest hands drawn, finds the largest cards that fit, so that no step shifts the page. */
function fitCards(largestRem, fits, mayNarrow) {
  const zones = [...table.querySelectorAll(".hand, #rows")];
  for (const hand of zones) hand.style.minHeight = "";
  // Where not even the smallest cards fit, they are narrow, and the seats stand two abreast.
  table.classList.remove("compact");
  table.style.setProperty("--card", `${SMALLEST_CARD}px`);
  const compact = table.classList.toggle("compact", mayNarrow && !fits());
  let [small, large] = [SMALLEST_CARD, compact ? ROOMY_CARD - 2 : largestRem * rem()];
  while (large - small > 1) {
    const width = Math.round((small + large) / 2);
    table.style.setProperty("--card", `${width}px`);
    if (fits() && table.scrollWidth <= table.clientWidth) small = width;
    else large = width;
  }
  table.style.setProperty("--card", `${small}px`);
  table.classList.toggle("roomy", small >= ROOMY_CARD);
  const heights = zones.map((hand) => hand.getBoundingClientRect().height);
  zones.forEach((hand, at) => {
    hand.style.minHeight = `${heights[at]}px`;
  });
}

/** Draws each place as it is in the frame where it holds the most cards. */
function drawFullest(frames, places, cardsIn, draw) {
  drawTable(frames[0]);
  for (const place of places) {
    const fuller = (a, b) => (cardsIn(place, b).length > cardsIn(place, a).length ? b : a);
    draw(place, frames.reduce(fuller));
  }
}

function drawTable(frame) {
  stage().draw(frame);
  for (const seat of match.names.keys()) drawStatus(seat, frame);
  byId("caption").replaceChildren(...drawCaption(frame).filter(Boolean));
  byId("verdict").classList.toggle("shown", frame.isLast);
}

function drawMove(move) {
  if ("caption" in move) return drawSentence(move.caption);
  return move.notation ? html("span", "action", move.notation) : drawAction(move.action);
}

/** For a frame with no move. */
const drawNews = (told) =>
  told.length ? drawSentence(told[0]) : html("span", "action", match.unheard);

function drawCaption({ move, inside, told, isFirst }) {
  if (isFirst) return [html("p", "action", html("strong", "", match.start))];
  if (!move) return [html("p", "", drawNews(told))];
  const { link } = move;
  const remark = move.remark || inside?.evaluation?.replace("/", " at depth ");
  const traits = link?.traits.length ? `: ${link.traits.join(" + ")}` : "";
  const relation = link && tag(link.relation === "Tic" ? "gold" : "", link.relation + traits);
  return [
    html("p", "", badge(move.seat), html("strong", "", match.names[move.seat])),
    "action" in move && html("p", "", drawMove(move)),
    html("p", "", relation, remark && tag("", remark), drawOutcome(move)),
    move.effects && html("p", "effects", move.effects),
  ];
}

function drawStatus(seat, frame) {
  const panel = zone(seat).parentNode;
  const faulted = frame.faulted.includes(seat);
  const rank = match.ranks[seat];
  const ranked = frame.isLast && match.names.length > 1;
  const status = [
    faulted && tag("bad", "fault"),
    ranked && tag(rank === 1 && !faulted ? "gold" : "", PLACES[rank - 1] ?? `${rank}th`),
    ...stage().status(seat, frame),
  ];
  panel.querySelector(".status").replaceChildren(...status.filter(Boolean));
  panel.classList.toggle("active", frame.move?.seat === seat);
  panel.classList.toggle("faulted", faulted);
}
