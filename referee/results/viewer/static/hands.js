// The stage of the four TIC games: hands, a centre and a stock.
const cardIn = (node, card) => node.querySelector(`[data-card="${card}"]`);

const HANDS = {
  setUp(seats, deal) {
    seatAround(seats, deal.columns ? 0 : undefined);
    for (const { lastChild } of seats)
      lastChild.append(html("div", "square"), html("div", "loose"));
    table.classList.toggle("squares", deal.columns > 0);
    table.style.setProperty("--columns", deal.columns);
  },

  fit(frames, fits) {
    drawFullest(frames, match.names.keys(), (seat, { hands }) => hands[seat], drawHand);
    const { columns } = frames[0];
    fitCards(columns ? 6 : 3.7, fits, !columns);
  },

  draw(frame) {
    const link = frame.move?.link;
    for (const flying of table.getAnimations({ subtree: true })) flying.finish();
    for (const card of table.querySelectorAll(".lit, .refused"))
      card.classList.remove("lit", "refused");
    for (const seat of match.names.keys()) {
      drawHand(seat, frame);
      zone(seat).parentNode.classList.toggle("frozen", frame.frozen[seat] > 0);
    }
    const marked = (card) => drawCard(card, link.traits);
    byId("centre").replaceChildren(...frame.centre.map((card) => drawCard(card)));
    byId("pair").replaceChildren(...(link ? [link.card, link.other].map(marked) : []));
    byId("stock").replaceChildren(
      ...(frame.hasStock ? [drawCard(0), html("span", "", `${frame.stock}`)] : []),
    );
    byId("stock").title = `The stock: ${counted(frame.stock, "card")}`;
    byId("stock").classList.toggle("spent", frame.stock === 0);
    for (const { card, source, target, bounces } of frame.flights) {
      if (card && target !== "aside") {
        cardIn(zone(bounces ? source : target), card)?.classList.add(bounces ? "refused" : "lit");
      }
    }
  },

  status: (seat, { frozen, pairs, columns, hands }) => [
    frozen[seat] > 0 && tag("ice", `frozen ${frozen[seat]}`),
    pairs.length > 0 && tag("good", counted(pairs[seat], "pair")),
    !(columns && match.names.length > 1) &&
      html(
        "span",
        "",
        `${hands[seat].length}`,
        html("span", "unit", hands[seat].length === 1 ? " card" : " cards"),
      ),
  ],
};

function drawHand(seat, frame) {
  const hand = frame.hands[seat];
  const grid = frame.grids.find((called) => called.seat === seat);
  const squared = grid?.cards ?? hand.slice(0, frame.columns ** 2);
  const [square, loose] = zone(seat).children;
  square.replaceChildren(...drawCells(squared, grid?.edges ?? []));
  const others = hand.filter((card) => !squared.includes(card));
  layCards(loose, others);
}

/** Leaves alone the cards that are there already: drawing a long hand anew is most of a step's cost. */
function layCards(row, cards) {
  const there = [...row.children];
  const nodes = cards.map((card) => {
    const at = there.findIndex((node) => node.dataset.card === `${card}`);
    return at < 0 ? drawCard(card) : there.splice(at, 1)[0];
  });
  for (const gone of there) gone.remove();
  nodes.forEach((node, at) => {
    if (row.children[at] !== node) row.insertBefore(node, row.children[at] ?? null);
  });
}

function drawCells(cards, edges) {
  const cells = cards.map((card) => html("div", "cell", drawCard(card)));
  for (const [card, other, relation, label] of edges) {
    const at = cards.indexOf(card);
    const edge = html(
      "span",
      `edge ${relation.toLowerCase()}${cards[at + 1] === other ? "" : " below"}`,
    );
    cells[at].append(fill(edge, { role: "img", "aria-label": label, title: label }, []));
  }
  return cells;
}
