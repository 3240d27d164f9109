import * as kit from "./cards.js";

const cards = process.argv.slice(2).map(Number);
for (const a of cards) {
  const traits = ["3", "star", "red"].map((trait) => +kit.hasTrait(a, trait));
  const pairs = cards.flatMap((b) => [
    kit.shared(a, b),
    ...[kit.isTic, kit.isSingle, kit.isNic].map((matches) => +matches(a, b)),
  ]);
  console.log(kit.cardName(a), kit.number(a), kit.shape(a), kit.colour(a), ...traits, ...pairs);
}
for (const count of [125, 15]) console.log("grid", ...(kit.findGrid(cards.slice(0, count), 4) ?? []));
