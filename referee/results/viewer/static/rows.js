// The stage of the other built-in games: labelled rows of cards, at the seats and in the middle.
const ROWS = {
  setUp: (seats) => seatAround(seats),

  fit(frames, fits) {
    const spread = (seat, frame) =>
      rowsOf(seat, frame).flatMap((row) => (row.stacked ? [] : row.cards));
    drawFullest(frames, [undefined, ...match.names.keys()], spread, drawRows);
    fitCards(3.7, fits, true);
  },

  draw(frame) {
    for (const seat of [undefined, ...match.names.keys()]) drawRows(seat, frame);
  },

  status: (seat, { scores }) => [
    html("span", "", html("span", "unit", `${match.scoreName}: `), `${scores[seat]}`),
  ],
};

/** The middle's rows have no seat. */
const rowsOf = (seat, frame) => frame.rows.map(part).filter((row) => row.seat === seat);

function drawRows(seat, frame) {
  const place = seat === undefined ? byId("rows") : zone(seat);
  place.replaceChildren(...rowsOf(seat, frame).map(drawRow));
}

function drawRow({ label, cards, columns, stacked, marked = [] }) {
  const shown = stacked || !cards.length ? [cards.at(-1) ?? null] : cards;
  const nodes = shown.map((card, place) => {
    const node = card === null ? html("span", "card vacant") : drawCard(card);
    node.classList.toggle("lit", marked.includes(place));
    return columns ? html("div", "place", node, html("small", "", `${place}`)) : node;
  });
  const row = html("div", columns ? "places" : "loose", ...nodes);
  if (columns) row.style.setProperty("--columns", columns);
  const caption = html("figcaption", "", stacked ? `${label} ${cards.length}` : label);
  return html("figure", "row", row, !columns && caption);
}
