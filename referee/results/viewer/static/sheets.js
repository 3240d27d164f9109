// The stage of any other game: its picture, or else the seats' views.
const SHEETS = {
  setUp(seats) {
    seatAround(seats, seats.length);
    byId("picture").addEventListener("load", ({ target }) => {
      target.style.setProperty("--ratio", target.naturalWidth / target.naturalHeight || 1);
    });
    byId("picture").addEventListener("error", () => {
      byId("picture").hidden = true;
      const source = decodeURIComponent(byId("picture").src.slice(SVG_ADDRESS.length));
      byId("sheets").replaceChildren(drawSheet("This picture is not well-formed SVG", source));
    });
  },

  /** One size of type for the whole match, at which the widest and the longest text fit. */
  fit(frames, fits) {
    let [columns, lines] = [1, 1];
    for (const number of new Set(frames.flatMap(({ sheets }) => sheets.map(([, text]) => text)))) {
      const text = whole(part(number)).split("\n");
      lines = Math.max(lines, text.length);
      for (const line of text) columns = Math.max(columns, widthOf(line));
    }
    table.style.setProperty("--columns", columns);
    table.style.setProperty("--lines", lines);
    // On a phone the picture gives way, so that the caption stays above the controls.
    const easel = table.querySelector(".easel");
    easel.style.flexBasis = "";
    for (let height = easel.offsetHeight; height > 14 * rem() && !fits(); height -= rem() / 2)
      easel.style.flexBasis = `${height}px`;
  },

  draw({ image, sheets }) {
    // As an image, an SVG runs no script, loads nothing and cannot restyle the page.
    if (image) byId("picture").src = SVG_ADDRESS + encodeURIComponent(whole(image));
    byId("picture").hidden = !image;
    const shown = sheets.map(([title, text]) => drawSheet(title, whole(part(text))));
    if (!image && !shown.length) shown.push(html("p", "", "Nothing is shown yet."));
    byId("sheets").replaceChildren(...shown);
  },

  status: (seat, { scores }) => [
    seat in scores && fill(html("b"), { title: match.scoreName }, [scoreText(scores[seat])]),
  ],
};

const SVG_ADDRESS = "data:image/svg+xml;charset=utf-8,";
const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{Ideographic}]/gu;
const widthOf = (line) => [...line.replace(DOUBLE_WIDTH, "..")].length;

const PIECE = /.[^<M\n]*/gs;
const rebuilt = new Map();

/** A long text comes as its changes from an earlier one. All of them would fill a phone's memory. */
function whole(text) {
  if (typeof text === "string") return text;
  if (!rebuilt.has(text)) {
    const old = whole(part(text.base)).match(PIECE);
    let at = 0;
    const pieces = text.changes.map((change) => {
      if (typeof change === "string") return change;
      const [skipped, copied] = change;
      at += skipped + copied;
      return old.slice(at - copied, at).join("");
    });
    if (rebuilt.size >= 100) rebuilt.delete(rebuilt.keys().next().value);
    rebuilt.set(text, pieces.join(""));
  }
  return rebuilt.get(text);
}

function drawSheet(title, text) {
  const body = fill(html("div"), { tabindex: 0 }, [html("pre", "", text)]);
  return html("figure", "sheet", title && html("figcaption", "", title), body);
}
