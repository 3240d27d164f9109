// Draws a frame on the table.
const table = byId("table");
const zone = (name) => table.querySelector(`[data-zone="${name}"]`);
const cardIn = (node, card) => node.querySelector(`[data-card="${card}"]`);
const PLACES = ["1st", "2nd", "3rd"];
const SMALLEST_CARD = 24;

function setUpTable(deal) {
  const seats = match.names.map((name, seat) => {
    const head = html(
      "header",
      "",
      badge(seat),
      fill(html("h2"), { title: name }, [name]),
      html("span", "status"),
    );
    return html(
      "section",
      `seat hue-${seat}`,
      head,
      fill(html("div", "hand"), { "data-zone": seat }, [
        html("div", "square"),
        html("div", "loose"),
      ]),
    );
  });
  const far = deal.columns ? 0 : Math.floor(seats.length / 2);
  byId("far").replaceChildren(...seats.slice(0, far));
  byId("near").replaceChildren(...seats.slice(far));
  byId("verdict").textContent = match.verdict;
  table.classList.toggle("squares", deal.columns > 0);
  table.classList.toggle("crowded", seats.length > 3);
  table.style.setProperty("--columns", deal.columns);
}

/** Finds the largest cards with which the fullest hands still fit, so that no step shifts the page. */
function fitTable(frames, fits) {
  const zones = match.names.map((_, seat) => zone(seat));
  drawTable(frames[0]);
  zones.forEach((hand, seat) => {
    const fullest = frames.reduce((a, b) => (b.hands[seat].length > a.hands[seat].length ? b : a));
    hand.style.minHeight = "";
    drawHand(seat, fullest);
  });
  let [small, large] = [SMALLEST_CARD, (frames[0].columns ? 6 : 3.7) * rem()];
  while (large - small > 1) {
    const width = Math.round((small + large) / 2);
    table.style.setProperty("--card", `${width}px`);
    if (fits() && table.scrollWidth <= table.clientWidth) small = width;
    else large = width;
  }
  table.style.setProperty("--card", `${small}px`);
  table.classList.toggle("roomy", small >= 46);
  for (const hand of zones) hand.style.minHeight = `${hand.getBoundingClientRect().height}px`;
}

function drawTable(frame) {
  const { move } = frame;
  const link = move?.link;
  for (const flying of table.getAnimations({ subtree: true })) flying.finish();
  for (const card of table.querySelectorAll(".lit, .refused"))
    card.classList.remove("lit", "refused");
  for (const seat of match.names.keys()) {
    drawHand(seat, frame);
    drawStatus(seat, frame);
  }
  const marked = (card) => drawCard(card, link.traits);
  byId("centre").replaceChildren(...frame.centre.map((card) => drawCard(card)));
  byId("pair").replaceChildren(...(link ? [link.card, link.other].map(marked) : []));
  byId("stock").replaceChildren(
    ...(frame.hasStock ? [drawCard(0), html("span", "", `${frame.stock}`)] : []),
  );
  byId("stock").title = `The stock: ${counted(frame.stock, "card")}`;
  byId("stock").classList.toggle("spent", frame.stock === 0);
  byId("caption").replaceChildren(...drawCaption(move));
  byId("verdict").classList.toggle("shown", frame.isLast);
  for (const { card, source, target, bounces } of frame.flights) {
    if (card && target !== "aside") {
      cardIn(zone(bounces ? source : target), card)?.classList.add(bounces ? "refused" : "lit");
    }
  }
}

function drawCaption(move) {
  if (!move) return [html("p", "action", html("strong", "", "The deal"))];
  const { link, remark } = move;
  const traits = link?.traits.length ? `: ${link.traits.join(" + ")}` : "";
  const relation = link && tag(link.relation === "Tic" ? "gold" : "", link.relation + traits);
  return [
    html("p", "", badge(move.seat), html("strong", "", match.names[move.seat])),
    "action" in move && html("p", "", drawAction(move.action)),
    html("p", "", relation, remark && tag("", remark), drawOutcome(move)),
  ].filter(Boolean);
}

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

function drawStatus(seat, frame) {
  const panel = zone(seat).parentNode;
  const frozen = frame.frozen[seat] > 0;
  const faulted = frame.faulted.includes(seat);
  const rank = match.ranks[seat];
  const ranked = frame.isLast && match.names.length > 1;
  const status = [
    frozen && tag("ice", `frozen ${frame.frozen[seat]}`),
    faulted && tag("bad", "fault"),
    ranked && tag(rank === 1 && !faulted ? "gold" : "", PLACES[rank - 1] ?? `${rank}th`),
    frame.pairs.length > 0 && tag("good", counted(frame.pairs[seat], "pair")),
    !(frame.columns && match.names.length > 1) && counted(frame.hands[seat].length, "card"),
  ];
  panel.querySelector(".status").replaceChildren(...status.filter(Boolean));
  panel.classList.toggle("active", frame.move?.seat === seat);
  panel.classList.toggle("frozen", frozen);
  panel.classList.toggle("faulted", faulted);
}
