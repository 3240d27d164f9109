"""A large game for referee: fog, sets of orders, and a bot that searches."""

from collections import defaultdict
from functools import cache
from itertools import product
from random import Random
from typing import Any, Self

from referee.kit import Turn
from referee.rules import Game, IllegalAction, Option

SIZE, SHIPS, HOLD, SIGHT = 32, 12, 12, 3
STEPS = {"n": (0, -1), "e": (1, 0), "s": (0, 1), "w": (-1, 0)}
BASES = [(10, 10), (21, 21), (21, 10), (10, 21)]
COLOURS = ["#1a66b8", "#a84c00", "#0f7543", "#b92f7d"]  # as the replay shows the seats
NEAR = range(-SIGHT, SIGHT + 1)

Cell = tuple[int, int]
Orders = list[dict[str, Any]]


def distance(a: Cell, b: Cell) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


@cache
def around(x: int, y: int) -> list[Cell]:
    return [(x + i, y + j) for i in NEAR for j in NEAR if 0 <= x + i < SIZE and 0 <= y + j < SIZE]


def greedy(turn: Turn) -> Orders:
    """Each ship digs where it is, heads for the best ore in sight, or takes a full hold home."""
    state, orders, claimed = turn.state, [], set()
    base, ore = BASES[turn.start.seat], state["ore"]
    for number, (x, y, cargo) in enumerate(state["ships"][turn.start.seat]):
        if cargo >= HOLD or (cargo and state["turns_left"] <= distance((x, y), base) + 1):
            goal = base
        else:
            free = [(i, j) for i, j in around(x, y) if ore[j][i] > "0" and (i, j) not in claimed]
            far = (number * 11 + state["turns_left"] // 20 * 7) % SIZE, number * 5 % SIZE
            goal = min(free, key=lambda cell: distance((x, y), cell), default=far)
            claimed.add(goal)
        if goal != (x, y):
            way = "we"[goal[0] > x] if goal[0] != x else "ns"[goal[1] > y]
            orders.append({"ship": number, "go": way})
    return orders


def search(turn: Turn) -> Orders:
    """Start from greedy's orders, and try each way for the ships that have a rival near.

    Each try is played in two guesses at what the fog hides, with the rivals playing greedily.
    """
    me, fleets = turn.start.seat, turn.state["ships"]
    rivals = [ship for fleet in fleets if fleet is not fleets[me] for ship in fleet if ship]
    close = [n for n, ship in enumerate(fleets[me]) if any(distance(ship, r) <= 2 for r in rivals)]
    orders = greedy(turn)
    guesses = [
        (sample.game, {seat: greedy(own) for seat, own in sample.turns.items() if seat != me})
        for sample in turn.samples(2 if close else 0)
    ]

    def wealth(plan: Orders) -> int:
        total = 0
        for game, others in guesses:
            after: Any = game.copy()
            for seat, move in {**others, me: plan}.items():
                after.apply(seat, move)
            after.resolve()
            total += after.banked[me] + sum(cargo for _, _, cargo in after.ships[me])
        return total

    most = wealth(orders)
    for number, way in product(close, STEPS):
        plan = [one for one in orders if one["ship"] != number] + [{"ship": number, "go": way}]
        if (worth := wealth(plan)) > most + len(guesses):  # a single unit could be dug instead
            orders, most = plan, worth
    return orders


class Harvest(Game):
    """Dig ore with a fleet of twelve ships, and bring the most home.

    All seats move at once. A move is a list of orders, such as `[{"ship": 3, "go": "n"}]`.

    - A ship goes one cell `n`, `e`, `s` or `w`. With no order it digs one unit, until it holds 12.
    - A ship unloads at its base: (10, 10), (21, 21), (21, 10) or (10, 21), by seat.
    - Where rival ships meet, one that is lighter than all the others takes its rivals' cargo.
    - Each turn a little ore grows, at random.

    You see three cells around each of your ships, and no other seat's orders. The state has `ore`
    (32 rows of digits, with `?` for fog), `ships` (by seat, each `[x, y, cargo]`, or null if you
    cannot see it), `banked` and `turns_left`.
    """

    name = "harvest"
    seats = range(2, 5)
    simultaneous = hidden_moves = free_moves = True
    score_name = "ore"
    declared_options = (Option("turns", 400, range(1, 2001), "the length of a match"),)
    bots = {"greedy": greedy, "search": search}

    def setup(self) -> None:
        quarter = [
            self.random.choices([0, 0, 0, 1, 2, 4, 9], k=SIZE // 2) for _ in range(SIZE // 2)
        ]
        self.ore = [row + row[::-1] for row in quarter + quarter[::-1]]  # the same for each base
        self.ships = [[[*base, 0] for _ in range(SHIPS)] for base in BASES[: self.players]]
        self.banked = [0] * self.players
        self.turns_left: int = self.options["turns"]
        self.orders: dict[tuple[int, int], str] = {}  # by seat and ship

    def movers(self) -> range:
        return range(self.players if self.turns_left else 0)

    def legal(self, seat: int) -> list[Orders]:
        """Only examples, since the game has free moves."""
        return [[], *([{"ship": n, "go": way} for n in range(SHIPS)] for way in STEPS)]

    def apply(self, seat: int, move: Any) -> None:
        """A bot can send any JSON value, so trust no part of it."""
        if not isinstance(move, list):
            raise IllegalAction("a move is a list of orders")
        orders = {}
        for order in move:
            match order:
                case {"ship": int(n), "go": str(way)} if 0 <= n < SHIPS and way in STEPS:
                    orders[seat, n] = way
                case _:
                    raise IllegalAction('an order is {"ship": 0 to 11, "go": "n", "e", "s" or "w"}')
        self.orders |= orders

    def resolve(self) -> None:
        met = defaultdict(list)
        for seat, fleet in enumerate(self.ships):
            for number, ship in enumerate(fleet):
                dx, dy = STEPS.get(self.orders.get((seat, number), ""), (0, 0))
                if 0 <= ship[0] + dx < SIZE and 0 <= ship[1] + dy < SIZE:
                    ship[:2] = ship[0] + dx, ship[1] + dy
                met[ship[0], ship[1]].append((seat, ship, not dx and not dy))
        for (x, y), here in met.items():
            (winner, lightest, _), *others = sorted(here, key=lambda each: each[1][2])
            if others and others[0][1][2] > lightest[2]:
                for ship in (ship for seat, ship, _ in others if seat != winner):
                    lightest[2], ship[2] = lightest[2] + ship[2], 0
            for seat, ship, digs in here:
                if (x, y) == BASES[seat]:
                    self.banked[seat], ship[2] = self.banked[seat] + ship[2], 0
                elif digs and self.ore[y][x] and ship[2] < HOLD and len(here) == 1:
                    self.ore[y][x], ship[2] = self.ore[y][x] - 1, ship[2] + 1
        for _ in range(8):
            x, y = divmod(self.random.randrange(SIZE * SIZE), SIZE)
            self.ore[y][x] = min(9, self.ore[y][x] + 1)
        self.orders, self.turns_left = {}, self.turns_left - 1

    def view(self, seat: int | None) -> dict[str, Any]:
        """With no seat, there is no fog."""
        rows = ["".join(map(str, row)) for row in self.ore]
        if seat is not None:
            seen = {cell for x, y, _ in self.ships[seat] for cell in around(x, y)}
            fogged = [["?"] * SIZE for _ in rows]
            for x, y in seen:
                fogged[y][x] = rows[y][x]
            rows = ["".join(row) for row in fogged]
        ships = [[s if rows[s[1]][s[0]] != "?" else None for s in fleet] for fleet in self.ships]
        return {"ore": rows, "ships": ships, "banked": self.banked, "turns_left": self.turns_left}

    def scores(self) -> list[int]:
        return self.banked

    # All that follows is optional.

    def describe(self, seat: int, move: Orders) -> str:
        return f"moves {len({order['ship'] for order in move})} of its {SHIPS} ships"

    def picture(self, seat: int | None = None) -> str:
        """It is drawn from the view, so it cannot show a seat what the fog hides."""
        state, cells = self.view(seat), defaultdict(str)
        for y, row in enumerate(state["ore"]):
            for x, amount in enumerate(row):
                if amount != "?":
                    cells[int(amount)] += f"M{x} {y}h1v1h-1z"
        shapes = [f'<rect width="{SIZE}" height="{SIZE}" fill="#777"/>']
        shapes += [
            f'<path fill="hsl(40 45% {94 - 6 * n}%)" d="{cells[n]}"/>' for n in sorted(cells)
        ]
        for (x, y), fleet, colour in zip(BASES, state["ships"], COLOURS, strict=False):
            shapes.append(f'<path fill="{colour}" d="M{x} {y}h1v1h-1z"/>')
            for i, j, cargo in filter(None, fleet):
                place = f'cx="{i}.5" cy="{j}.5" r="{0.28 + min(cargo, HOLD) / 60:.2f}"'
                shapes.append(f'<circle {place} fill="{colour}" stroke="#000" stroke-width=".07"/>')
        return f'<svg viewBox="0 0 {SIZE} {SIZE}">{"".join(shapes)}</svg>'

    @classmethod
    def sample(cls, turn: Turn, random: Random) -> Self:
        """For `turn.samples`: a new match, with what the seat sees written over it."""
        state, game = turn.state, cls(turn.start.players, turn.start.options, random)
        fog = [(x, y) for y, row in enumerate(state["ore"]) for x in range(SIZE) if row[x] == "?"]
        for ours, seen in zip(game.ore, state["ore"], strict=True):
            ours[:] = [guess if n == "?" else int(n) for guess, n in zip(ours, seen, strict=True)]
        game.ships = [
            [list(ship or (*random.choice(fog), random.randrange(HOLD))) for ship in fleet]
            for fleet in state["ships"]
        ]
        game.banked, game.turns_left = list(state["banked"]), state["turns_left"]
        return game
