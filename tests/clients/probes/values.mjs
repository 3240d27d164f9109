// A game that lists each line of moves.jsonl in turn. A seat scores when that move comes back.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";

// They stay text, since JavaScript would round the largest numbers.
const lines = readFileSync("moves.jsonl", "utf8").split("\n");
let scores, round;

for await (const line of createInterface({ input: process.stdin })) {
  const { start, moves } = JSON.parse(line);
  // Each starts with its seat's number, since a draw would be played again.
  if (start) [scores, round] = [[...Array(start.players).keys()], 0];
  else {
    const listed = JSON.parse(lines[round++]);
    for (const { seat, move } of moves) scores[seat] += isDeepStrictEqual(move, listed);
  }
  const turns = scores.map((_, seat) => `{"seat": ${seat}, "state": 0, "legal": [${lines[round]}]}`);
  console.log(round < lines.length ? `{"turns": [${turns}]}` : JSON.stringify({ end: { scores } }));
}
