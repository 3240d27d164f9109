// Beside the table: what lay behind this step, and the list of all the moves.
function drawDetails({ move, inside, logs, tick, told = [] }, step) {
  const fact = (name, value) => html("div", "", html("dt", "", name), html("dd", "", value));
  const think = move?.opening ? "opening" : inside?.auto ? "auto" : inside?.think;
  const blocks = [
    html(
      "dl",
      "",
      fact("Step", `${step}`),
      fact("Tick", `${tick}`),
      think && fact("Think time", think),
    ),
  ];
  if (inside?.fault) {
    const { kind, detail } = inside.fault;
    const [first, ...rest] = detail.trimEnd().split("\n");
    blocks.push(html("h2", "", `Fault: ${kind}`), html("pre", "fault", first));
    if (rest.length) blocks.push(html("pre", "fault tail", rest.join("\n")));
  }
  for (const sentence of told) blocks.push(html("pre", "told", drawSentence(sentence)));
  for (const [seat, text] of logs) {
    blocks.push(html("h2", "", `Log of seat ${seat}`), html("pre", "log tail", text));
  }
  // What the table has no room for.
  const isLong = (number, length) => `${part(number) ?? ""}`.length > length;
  if (move && ("caption" in move || isLong(move.action, 30))) {
    blocks.push(html("h2", "", "Move"));
    if (isLong(move.caption, 70)) blocks.push(html("p", "", drawSentence(move.caption)));
    blocks.push(html("pre", "whole", drawAction(move.action, Infinity)));
  }
  if (inside?.legal) {
    const items = inside.legal.map((action) =>
      html("li", action === move.action ? "chosen" : "", drawAction(action)),
    );
    blocks.push(html("h2", "", counted(items.length, match.listed)), html("ul", "legal", ...items));
  } else if (!inside?.fault) {
    blocks.push(html("p", "muted", whyNoChoices(step, move, inside)));
  }
  byId("details").replaceChildren(...blocks);
  byId("details").classList.toggle("tall", Boolean(inside?.fault));
  byId("details").scrollTop = 0;
  // What a bot said last matters most.
  for (const tail of byId("details").querySelectorAll(".tail")) tail.scrollTop = tail.scrollHeight;
}

function whyNoChoices(step, move, inside) {
  if (!step) return "Press play, or step through the match.";
  if (!move) return "This seat did not hear the move that led to this.";
  if (move.opening) return "This move is part of the opening, which the referee plays.";
  if (inside.auto) return "The seat had no choice, or had a fault, so the referee acted for it.";
  return "This view does not know another seat's choices, think time or log.";
}

function drawMoves(frames, addressOf) {
  const rows = frames.map(({ move, inside, logs, told }, step) => {
    const what = move
      ? [badge(move.seat), "action" in move && drawMove(move)]
      : [step ? drawNews(told) : html("span", "action", match.start)];
    const note = move && (drawOutcome(move) || move.link?.relation || (move.opening && "opening"));
    const score = inside?.evaluation;
    const notes = html("span", "notes", logs.length > 0 && tag("", "log"), note, score);
    const link = html("a", "", html("span", "count", `${step}`), ...what, notes);
    return html("li", "", fill(link, { href: addressOf(step), tabindex: -1 }, []));
  });
  byId("moves").replaceChildren(...rows);
}

function markMove(step) {
  const list = byId("moves");
  const row = list.children[step];
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row.firstChild.setAttribute("aria-current", "step");
  // Not scrollIntoView, which on a phone would scroll the table out of sight.
  const above = row.offsetTop - list.scrollTop;
  if (above < 0 || above + 2 * row.offsetHeight > list.clientHeight) {
    list.scrollTop = row.offsetTop - list.clientHeight / 3;
  }
}
