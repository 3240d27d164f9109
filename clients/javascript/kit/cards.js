/** @import * as kit from "./index.js" */

/** @type {kit.Shape[]} */
const SHAPES = ["circle", "crescent", "triangle", "square", "star"];
/** @type {kit.Colour[]} */
const COLOURS = ["violet", "cyan", "yellow", "orange", "red"];
const GRID_TRIES = 20_000;

/** @type {typeof kit.number} */
export const number = (card) => Math.floor(card / 100);

/** @type {typeof kit.shape} */
export const shape = (card) => SHAPES[(Math.floor(card / 10) % 10) - 1];

/** @type {typeof kit.colour} */
export const colour = (card) => COLOURS[(card % 10) - 1];

/** @type {typeof kit.cardName} */
export const cardName = (card) =>
  card === 0 ? "hidden" : `${number(card)}-${shape(card)}-${colour(card)}`;

/** @type {typeof kit.hasTrait} */
export const hasTrait = (card, trait) =>
  trait === String(number(card)) || trait === shape(card) || trait === colour(card);

/** @type {typeof kit.shared} */
export const shared = (a, b) =>
  Number(number(a) === number(b)) + Number(shape(a) === shape(b)) + Number(colour(a) === colour(b));

/** @type {typeof kit.isTic} */
export const isTic = (a, b) => shared(a, b) === 2;

/** @type {typeof kit.isSingle} */
export const isSingle = (a, b) => shared(a, b) === 1;

/** @type {typeof kit.isNic} */
export const isNic = (a, b) => shared(a, b) === 0;

/** @type {typeof kit.findGrid} */
export function findGrid(cards, size) {
  // The first `cell` cards are the grid so far, and the rest are still to place.
  const order = [...cards];
  let tries = GRID_TRIES;

  /** @type {(cell: number) => boolean} */
  function fill(cell) {
    if (cell === size * size) return true;
    for (let next = cell; next < order.length && tries > 0; next++) {
      if (cell % size > 0 && isNic(order[next], order[cell - 1])) continue;
      if (cell >= size && isNic(order[next], order[cell - size])) continue;
      tries--;
      [order[cell], order[next]] = [order[next], order[cell]];
      if (fill(cell + 1)) return true;
      [order[cell], order[next]] = [order[next], order[cell]];
    }
    return false;
  }

  return fill(0) ? order.slice(0, size * size) : undefined;
}
