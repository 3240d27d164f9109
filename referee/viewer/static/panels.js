// Beside the table: what lay behind this step, and the list of all the moves.
function drawDetails({ move, inside, logs, tick }, step) {
  const fact = (name, value) => html("div", "", html("dt", "", name), html("dd", "", value));
  const think = inside?.auto ? "auto" : inside?.think;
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
    blocks.push(
      html("h2", "", `Fault: ${inside.fault.kind}`),
      html("pre", "fault", inside.fault.detail),
    );
  }
  for (const [seat, text] of logs) {
    blocks.push(html("h2", "", `Log of seat ${seat}`), html("pre", "log", text));
  }
  if (inside?.legal) {
    const items = inside.legal.map((action) =>
      html("li", action === move.action ? "chosen" : "", drawAction(action)),
    );
    blocks.push(
      html("h2", "", counted(items.length, "legal action")),
      html("ul", "legal", ...items),
    );
  } else if (!inside?.fault) {
    blocks.push(html("p", "muted", whyNoChoices(move, inside)));
  }
  byId("details").replaceChildren(...blocks);
}

function whyNoChoices(move, inside) {
  if (!move) return "The cards as dealt. Press play, or step through the match.";
  if (inside.auto) return "The seat had no choice, or had a fault, so the referee acted for it.";
  return "This view does not know another seat's choices, think time or log.";
}

function drawMoves(frames, addressOf) {
  const rows = frames.map(({ move, logs }, step) => {
    const what = move
      ? [badge(move.seat), "action" in move && drawAction(move.action)]
      : ["The deal"];
    const note = move && (drawOutcome(move) || move.link?.relation);
    const notes = html("span", "notes", logs.length > 0 && tag("", "log"), note);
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
