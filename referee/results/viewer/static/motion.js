// Flies the cards that a frame says have moved.

/** Draws the next frame, with each card gliding from where it was. */
function animateTable(frame, duration) {
  const onTable = () => table.querySelectorAll(":is(.hand, #centre) .card:not(.down)");
  const box = (node) => node.getBoundingClientRect();
  const locate = (name, card) =>
    cardIn(zone(name), card) ?? zone(name).querySelector(".card") ?? zone(name);
  const was = new Map([...onTable()].map((node) => [node.dataset.card, box(node)]));
  const covered = [...byId("centre").children];
  const origins = frame.flights.map(({ card, source }) => box(locate(source, card)));
  drawTable(frame);

  const moves = new Map([...onTable()].map((node) => [node, { from: was.get(node.dataset.card) }]));
  frame.flights.forEach(({ card, source, target, bounces }, index) => {
    if (bounces) {
      moves.set(locate(source, card), {
        from: box(locate(target, frame.move.link.other)),
        bounces,
      });
    } else {
      const backs = [...zone(target).querySelectorAll(".down")];
      const node = card ? cardIn(zone(target), card) : null;
      moves.set(node ?? backs.findLast((back) => !moves.has(back)), {
        from: origins[index],
        flies: true,
      });
    }
  });
  const measured = [...moves]
    .filter(([node, { from }]) => node && from)
    .map(([node, how]) => [node, box(node), how]);
  for (const [node, to, how] of measured) glide(node, to, how, duration);
  keepCovered(covered, frame, duration);
}

function glide(node, to, { from, flies, bounces }, duration) {
  const [x, y] = [
    from.x + from.width / 2 - to.x - to.width / 2,
    from.y + from.height / 2 - to.y - to.height / 2,
  ];
  if (Math.abs(x) + Math.abs(y) < 1) return;
  const zIndex = flies || bounces ? 3 : 0;
  const away = {
    transform: `translate(${x}px, ${y}px) scale(${Math.min(from.width / to.width, 2)})`,
    zIndex,
  };
  const home = { transform: "none", zIndex };
  if (bounces)
    node.animate([home, away, home], { duration: duration * 1.6, easing: "ease-in-out" });
  else node.animate([away, home], { duration, easing: "cubic-bezier(0.3, 0, 0.2, 1)" });
}

/** A centre card stays in sight until the card that covers it has landed. */
function keepCovered(cards, frame, duration) {
  const pile = frame.move?.outcome === "ok" ? frame.centre.indexOf(frame.move.link?.card) : -1;
  if (pile < 0) return;
  const ghost = cards[pile];
  ghost.removeAttribute("data-card");
  ghost.classList.remove("lit");
  ghost.style.cssText = `position: absolute; left: calc(${pile} * (var(--card) + var(--pile-gap)))`;
  byId("centre").append(ghost);
  ghost.animate([], duration).onfinish = () => ghost.remove();
}
