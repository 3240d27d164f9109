import { run } from "./kit/index.js";

const say = (...values) => console.log(values.flat(2).join(" "));
const steps = (events) => events.map((e) => [e.tick, e.seat, e.action.play.card, e.outcome]);

await run({
  setup: async () => say("setup"),
  onStart({ game, seat, players, seed, moveMs, clock, tickMs, params, options: o }) {
    say("start", game, seat, players, seed, moveMs, clock, tickMs, params.depth);
    say(o.deckSize, o.catch, o.size, o.handSize, o.giftOn, o.skipOn, o.ending);
  },
  async act({ id, tick, lastThinkUs, view: v, events, legal }, match) {
    say("turn", match.game, id, tick, lastThinkUs, steps(events));
    say(v.hand, v.centre, v.handSizes, v.stock, v.frozen, v.pairs, v.openHands[1].cards);
    return legal[id - 1];
  },
  onEnd: (end) => say("end", end.ranks, end.scores, end.reason, steps(end.events)),
});
