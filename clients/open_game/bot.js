import { run } from "./kit/index.js";

/** @import { OpenAction, OpenStart, OpenTurn } from "./kit/index.js" */

/**
 * CHANGE THIS FUNCTION. Return one of `turn.legal`, or { move: "text" }. In a game whose moves are
 * not text, `move` is a plain value such as a list. What it prints goes to `referee bot logs`.
 *
 * @param {OpenTurn<any, any>} turn Its `state` is all that this seat may know.
 * @param {OpenStart} match The game's options, and this bot's seat.
 * @returns {OpenAction<any>}
 */
function act(turn, match) {
  const moves = turn.legal.filter((action) => !action.wait);
  return moves[(match.seed + turn.id) % moves.length];
}

// `run` also takes the hooks setup(), onStart(match) and onEnd(end).
await run({ act });
