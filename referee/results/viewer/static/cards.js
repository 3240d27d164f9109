// The match's data, and the small things drawn from it. Text only ever enters as text nodes.
const byId = (id) => document.getElementById(id);
const rem = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
const match = await inflate(byId("match").textContent).catch((error) => {
  byId("unreadable").hidden = false;
  throw error;
});
const part = (number) => match.parts[number];
const LONGEST_WORD = 200;

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const packed = new Response(bytes).body;
  return new Response(packed.pipeThrough(new DecompressionStream("deflate"))).json();
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const html = (tag, classes, ...children) =>
  fill(document.createElement(tag), classes ? { class: classes } : {}, children);

const SVG = document.querySelector("svg").namespaceURI;
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

const tag = (kind, text) => html("span", `tag ${kind}`, text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const scoreText = (score) =>
  `${Number.isInteger(score) ? score : Math.abs(score) >= 1e5 ? score.toFixed(1) : +score.toPrecision(6)}`;
const badge = (seat) => html("span", `badge hue-${seat}`, `${seat}`);

function traitsOf(card) {
  const [number, shape, colour] = `${card}`;
  return [number, match.shapes[shape - 1], match.colours[colour - 1]];
}

/** A card, face down if it is 0. The traits in `shared` get a ring, and the others fade. */
function drawCard(card, shared = []) {
  const frame = { viewBox: "0 0 50 70", preserveAspectRatio: "xMinYMid slice", "data-card": card };
  if (!card) {
    const lattice = svg("path", { d: "M6 6h38v58H6zM25 14l14 21-14 21-14-21zM25 26l6 9-6 9-6-9z" });
    return svg("svg", { ...frame, class: "card down", "aria-hidden": true }, lattice);
  }
  const [number, shape, colour] = traitsOf(card);
  function trait(name, word, [x, y, width, height, rx], ...marks) {
    if (!shared.includes(word))
      return svg("g", { class: shared.length ? `${name} unshared` : name }, ...marks);
    const box = (kind) => svg("rect", { class: kind, x, y, width, height, rx });
    return svg("g", { class: `${name} shared` }, box("halo"), ...marks, box("ring"));
  }
  const label = `${number}-${shape}-${colour}`;
  return svg(
    "svg",
    { ...frame, class: `card ${colour}`, role: "img", "aria-label": label },
    svg("title", {}, `${label} (${card})`),
    trait("number", number, [1.5, 1.5, 21, 22, 6], svg("text", { x: 12, y: 20 }, number)),
    trait("shape", shape, [11, 20, 32, 32, 16], svg("use", { href: `#${shape}`, x: 27, y: 36.5 })),
    trait(
      "colour",
      colour,
      [1, 54, 48, 15, 5.5],
      svg("path", { d: "M0 54h50v10a6 6 0 0 1-6 6H6a6 6 0 0 1-6-6z" }),
      svg("text", { class: "word", x: 25, y: 65 }, colour),
      svg("text", { class: "initial", x: 25, y: 67 }, colour[0]),
    ),
  );
}

function drawChip(card) {
  const [number, shape, colour] = traitsOf(card);
  const glyph = svg("svg", { viewBox: "-14 -14 28 28" }, svg("use", { href: `#${shape}` }));
  const chip = html("span", `chip ${colour}`, number, glyph, colour[0].toUpperCase());
  const label = `${number}-${shape}-${colour}`;
  return fill(chip, { role: "img", "aria-label": label, title: `${label} (${card})` }, []);
}

const drawPiece = (piece) => (typeof piece === "number" ? drawChip(piece) : piece);
const drawSentence = (number) => html("span", "action", ...part(number).map(drawPiece));

/** An action in words, with a chip for each card. */
function drawAction(number, longest = LONGEST_WORD) {
  const cut = (word) => (word.length > longest ? `${word.slice(0, longest)}…` : word);
  return html("span", "action", ...part(number).flatMap((word) => [drawPiece(cut(word)), " "]));
}

/** An open game's own outcomes need not be bad ones. */
const drawOutcome = (move) =>
  move.outcome !== "ok" &&
  tag(
    match.stage === "hands" || !("action" in move) ? "bad" : "",
    move.outcome.replaceAll("_", " "),
  );
