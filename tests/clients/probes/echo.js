import { run } from "./kit/index.js";

const say = (...values) => console.log(values.flat(2).join(" "));
const steps = (events) => events.map((e) => [e.tick, e.seat, e.action.play.card, e.outcome]);

let lastEnd = null;

function actOpen({ id, bankMs, timeLeftMs, incrementMs, state, events, legal }, match) {
  if (id > 4) return legal[id - 5];
  if (id === 4) return { resign: {} };
  if (id === 3) {
    const orders = legal.findLast(({ move }) => move?.[0]?.go);
    orders.move.length = 0; // a listed move may be changed in place
    return orders;
  }
  if (id === 2) return { move: 3 }; // as a released bot may
  const news = events.map((e) => (e.action ? e.action.move : [e.tell]));
  const heard = [match.options, match.bankMs, bankMs, timeLeftMs, incrementMs, state, news, lastEnd];
  return { move: [...heard, legal[0].move, legal.map(({ move }) => move)] };
}

await run({
  setup: async () => say("setup"),
  onStart({ game, seat, players, seed, moveMs, clock, tickMs, params, options: o }) {
    if (game === "nim") return;
    say("start", game, seat, players, seed, moveMs, clock, tickMs, params.depth);
    say(o.deckSize, o.catch, o.size, o.handSize, o.giftOn, o.skipOn, o.ending);
  },
  async act(turn, match) {
    if (match.game === "nim") return actOpen(turn, match);
    const { id, tick, lastThinkUs, bankMs, view: v, events, legal } = turn;
    say(bankMs, turn.timeLeftMs, turn.incrementMs);
    say("turn", match.game, id, tick, lastThinkUs, steps(events));
    say(v.hand, v.centre, v.handSizes, v.stock, v.frozen, v.pairs, v.openHands[1].cards);
    return legal[id - 1] ?? { resign: {} };
  },
  onEnd(end) {
    if (end.state) lastEnd = [end.scores, end.state];
    else say("end", end.ranks, end.scores, end.reason, steps(end.events));
  },
});
