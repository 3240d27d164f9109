// A whole game for referee, as a program: it answers each line of JSON with one line.
// Change anything, then run `referee game check` on this folder. Print only with console.error.

import { createHash } from "node:crypto";
import { createInterface } from "node:readline";

const STEPS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
const COLOURS = ["deepskyblue", "orange", "limegreen", "hotpink"];

/** Whole numbers below a limit. All chance must come from the seed, never from Math.random. */
function seededRandom(seed) {
  let draws = 0;
  return (limit) => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
}

class LightCycles {
  constructor({ players, options: { size }, seed }) {
    // The riders start in places that mirror each other.
    const random = seededRandom(seed);
    const [x, y] = [random(size >> 1), random(size >> 1)];
    const [farX, farY] = [size - 1 - x, size - 1 - y];
    const places = [[x, y], [farX, farY], [farX, y], [x, farY]].slice(0, players);
    this.riders = places.map(([x, y]) => ({ x, y, riding: true }));
    this.scores = places.map(() => 0);
    this.grid = Array.from({ length: size }, () => Array(size).fill("."));
    places.forEach(([x, y], seat) => (this.grid[y][x] = seat));
  }

  /** All the moves of a tick come together, and no bot has seen another's. */
  play(moves, faulted = []) {
    for (const seat of faulted) this.riders[seat].riding = false; // its bot has broken down
    const targets = moves
      .filter(({ seat }) => this.riders[seat].riding)
      .map(({ seat, move }) => {
        const [dx, dy] = STEPS[move];
        return { seat, x: this.riders[seat].x + dx, y: this.riders[seat].y + dy };
      });
    for (const { seat, x, y } of targets) {
      const headOn = targets.some((other) => other.seat !== seat && other.x === x && other.y === y);
      if (headOn || !this.isFree(x, y)) {
        this.riders[seat].riding = false;
      } else {
        Object.assign(this.riders[seat], { x, y });
        this.grid[y][x] = seat;
        this.scores[seat] += 1;
      }
    }
  }

  isFree(x, y) {
    return this.grid[y]?.[x] === ".";
  }

  /** The moves that do not crash for certain. A mover needs at least one, even when boxed in. */
  legal(seat) {
    const { x, y } = this.riders[seat];
    const safe = Object.entries(STEPS).filter(([, [dx, dy]]) => this.isFree(x + dx, y + dy));
    return safe.length > 0 ? safe.map(([move]) => move) : ["up"];
  }

  /** What the referee is told at the start, and after each tick. */
  answer() {
    const state = { grid: this.grid.map((row) => row.join("")), riders: this.riders };
    const riding = [...this.riders.keys()].filter((seat) => this.riders[seat].riding);
    const { scores } = this;
    const picture = this.picture();
    if (riding.length > 1) {
      const turns = riding.map((seat) => ({ seat, state, legal: this.legal(seat) }));
      return { turns, scores, picture };
    }
    const reason = riding.length === 1 ? "last one riding" : "all crashed";
    return { end: { scores, reason }, views: this.riders.map(() => state), picture };
  }

  /** What spectators see, as SVG or as plain text. */
  picture() {
    const size = this.grid.length;
    const walls = this.grid.flatMap((row, y) =>
      row.map((seat, x) =>
        seat === "." ? "" : `<rect x="${x}" y="${y}" width=".9" height=".9" fill="${COLOURS[seat]}"/>`,
      ),
    );
    const heads = this.riders.map(
      ({ x, y, riding }) =>
        `<circle cx="${x}.45" cy="${y}.45" r=".3" fill="${riding ? "white" : "black"}"/>`,
    );
    return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-.1 -.1 ${size}.1 ${size}.1">
      <rect x="-1" y="-1" width="200%" height="200%" fill="#123"/>${[...walls, ...heads].join("")}</svg>`;
  }
}

// One process serves many matches, and a `start` can come at any time.
let game;
for await (const line of createInterface({ input: process.stdin })) {
  const { start, moves, faulted } = JSON.parse(line);
  if (start) game = new LightCycles(start);
  else game.play(moves, faulted);
  console.log(JSON.stringify(game.answer()));
}
