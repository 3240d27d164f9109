import process from "node:process";
import { fileURLToPath } from "node:url";

import { Client, credentials } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/** @import { ServiceDefinition } from "@grpc/proto-loader" */
/** @import * as kit from "./index.js" */
/** @typedef {{ start?: kit.Start, turn?: kit.Turn, end?: kit.End }} Message */

const PROTO = fileURLToPath(new URL("table.proto", import.meta.url));
const { Play } = /** @type {ServiceDefinition} */ (
  loadSync(PROTO, { defaults: true })["referee.v1.TableService"]
);

/** @type {typeof kit.run} */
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
    /** @type {kit.Start | undefined} */
    let match;
    for await (const { start, turn, end } of /** @type {AsyncIterable<Message>} */ (stream)) {
      if (start) {
        match = start;
        await bot.onStart?.(start);
      } else if (turn && match) {
        stream.write({ id: turn.id, action: await bot.act(turn, match) });
      } else if (end) {
        await bot.onEnd?.(end);
      }
    }
  } finally {
    client.close();
  }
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
