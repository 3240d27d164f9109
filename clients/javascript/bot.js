import { findGrid, run } from "./kit/index.js";

/** @import { Action, Start, Turn } from "./kit/index.js" */

/**
 * CHANGE THIS FUNCTION. It chooses the bot's action, in the four TIC games.
 * What it prints goes to `referee bot logs`.
 *
 * @param {Turn} turn The table as this seat sees it, and the actions that it may take.
 * @param {Start} match The game, its options and this bot's seat.
 * @returns {Action}
 */
function act(turn, match) {
  if (match.game === "gridsy") {
    const grid = findGrid(turn.view.hand, match.options.size ?? 4);
    if (grid) return { call: { grid } };
  }
  const moves = turn.legal.filter((action) => !action.wait);
  return moves.length > 0 ? moves[turn.id % moves.length] : { wait: {} };
}

// `run` also takes the hooks setup(), onStart(match) and onEnd(end).
await run({ act });
