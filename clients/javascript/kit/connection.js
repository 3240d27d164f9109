import process from "node:process";
import { fileURLToPath } from "node:url";

import { Client, credentials } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/** @import { ServiceDefinition } from "@grpc/proto-loader" */
/** @import * as kit from "./index.js" */

const PROTO = fileURLToPath(new URL("table.proto", import.meta.url));
const { Play } = /** @type {ServiceDefinition} */ (
  loadSync(PROTO, { defaults: true })["referee.v1.TableService"]
);

/** @param {kit.Bot | kit.OpenBot} bot */
export async function run(bot) {
  const { REFEREE_ADDRESS: address, REFEREE_TOKEN: token } = process.env;
  if (!address) {
    throw new Error("REFEREE_ADDRESS is not set. The referee starts a bot: referee bot check .");
  }
  await bot.setup?.();
  warmUp();
  const client = new Client(address, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
    "grpc.enable_retries": 0,
  });
  const stream = client.makeBidiStreamRequest(
    Play.path,
    Play.requestSerialize,
    Play.responseDeserialize,
  );
  stream.write({ hello: { token } });
  try {
    let match;
    for await (const { start, turn, end } of stream) {
      if (start) {
        match = start;
        if (start.optionsJson) start.options = JSON.parse(start.optionsJson);
        await bot.onStart?.(start);
      } else if (turn && match) {
        readGameValues(turn);
        // Before `act`, which may change the list. In a turn of text, { move: 3 } is sent as "3".
        const takesJson = turn.legal.map(readMove).includes(true);
        const action = await bot.act(turn, match);
        stream.write({ id: turn.id, action: takesJson ? writeMove(action) : action });
      } else if (end) {
        readGameValues(end);
        if (end.realScores.length > 0) end.scores = end.realScores;
        await bot.onEnd?.(end);
      }
    }
  } finally {
    client.close();
  }
}

/**
 * An open game's own values arrive as JSON text.
 *
 * @param {{
 *   stateJson: string,
 *   state?: unknown,
 *   events: { action: AnyAction | null, tellJson: string, tell?: unknown }[],
 * }} message
 */
function readGameValues(message) {
  if (message.stateJson) message.state = JSON.parse(message.stateJson);
  for (const event of message.events) {
    if (event.tellJson) event.tell = JSON.parse(event.tellJson);
    if (event.action) readMove(event.action);
  }
}

/** @typedef {{ move?: unknown, moveJson?: string, [kind: string]: unknown }} AnyAction */

/**
 * Gives a move that is not text its `move`, and says whether the action is one.
 *
 * @param {AnyAction} action
 */
function readMove(action) {
  if (action.moveJson) action.move = JSON.parse(action.moveJson);
  return Boolean(action.moveJson);
}

/** @param {AnyAction} action */
function writeMove(action) {
  if (action?.move === undefined) return action;
  const { move, moveJson, ...rest } = action;
  if (typeof move === "string") return { ...rest, move };
  const text = JSON.stringify(move);
  // An unchanged move goes back as it came, since reading it rounds the largest numbers.
  const isUnchanged = moveJson && text === JSON.stringify(JSON.parse(moveJson));
  return { ...rest, moveJson: isUnchanged ? moveJson : text };
}

/** Each message's codec is compiled at its first use, which would be charged as think time. */
function warmUp() {
  const action = { play: { card: 354, on: 352 } };
  const view = { hand: [354], openHands: [{ cards: [354] }] };
  const turn = { view, events: [{ action, outcome: "ok" }], legal: [action, { wait: {} }] };
  for (const message of [{ start: { options: {} } }, { turn }, { end: {} }]) {
    Play.responseDeserialize(Play.responseSerialize(message));
  }
  Play.requestSerialize({ id: 1, action });
}
