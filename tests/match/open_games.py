"""Small open games, one for each part of the interface, and ways to play them."""

import random
from pathlib import Path
from textwrap import dedent, indent

from referee.games.loader import load_game
from referee.games.registry import GAMES
from referee.match.actions import WAIT, Move
from referee.match.engine import PythonEngine
from referee.match.live import Failure, Match, deal_header
from referee.match.wire.game_program import GameServer, ProgramEngine
from referee.rules import Game, IllegalAction, Option
from referee.seeds import Seed

NIM_FILE = Path(__file__).parent / "games" / "nim.py"
Nim = load_game(NIM_FILE)
HEAD = "import os, random, time\nfrom collections import defaultdict\nfrom referee.rules import *\n"


class Auction(Game):
    """Sealed bids for lots of random worth. Each seat is told its own estimate."""

    name = "auction"
    seats = range(1, 9)
    declared_options = (Option("lots", 4, range(1, 50)), Option("fee", 0.25, (0.0, 1.0)))

    def setup(self):
        self.left, self.bids, self.dropped = self.options["lots"], {}, []
        self.profit = [0] * self.players
        self.next_lot()

    def next_lot(self):
        self.worth = self.random.randint(1, 9)
        for seat in range(self.players):
            self.tell(seat, {"estimate": self.worth + self.random.uniform(-1, 1)})

    def movers(self):
        return range(self.players) if self.left else []

    def legal(self, seat):
        return [str(bid) for bid in range(6)]

    def apply(self, seat, move):
        self.bids[seat] = int(move)

    def drop(self, seat):
        self.dropped.append(seat)

    def resolve(self):
        winner = max(self.bids, key=self.bids.get)  # of equal bids, the first to be applied
        self.profit[winner] += self.worth - self.bids[winner] - self.options["fee"]
        self.left, self.bids = self.left - 1, {}
        self.next_lot()

    def view(self, seat):
        return {"left": self.left, "profit": self.profit, "dropped": self.dropped}

    def scores(self):
        return self.profit

    def picture(self):
        return f"The lot is worth {self.worth}."

    def reason(self):
        return "Sold Out"


class Words(Game):
    """Sealed free moves: any word of small letters. The fewest letters win."""

    name = "words"
    seats = range(2, 5)
    free_moves = lower_wins = True

    def setup(self):
        self.said = [[] for _ in range(self.players)]

    def movers(self):
        return range(self.players) if len(self.said[0]) < 3 else []

    def legal(self, seat):
        return ["example"]

    def apply(self, seat, move):
        if not (move.isalpha() and move.islower()):
            raise IllegalAction("a word has only small letters")
        self.said[seat].append(move)
        self.tell(seat, len(move))

    def view(self, seat):
        return self.said

    def scores(self):
        return [len("".join(words)) for words in self.said]


class Grab(Game):
    """A race for coins. A seat that has four is out."""

    name = "grab"
    seats = range(2, 5)
    race = True
    tick_ms = 2

    def setup(self):
        self.coins, self.taken = list("abcdefghi"), [0] * self.players

    def movers(self):
        return [seat for seat in range(self.players) if self.coins and self.taken[seat] < 4]

    def legal(self, seat):
        return self.coins

    def apply(self, seat, move):
        if move not in self.coins:
            return "too_slow"
        self.coins.remove(move)
        self.taken[seat] += 1

    def view(self, seat):
        return self.coins

    def scores(self):
        return self.taken


class Whispers(Game):
    """In turns, with hidden moves. A seat that says "again" goes again."""

    name = "whispers"
    seats = range(2, 5)
    hidden_moves = True

    def setup(self):
        self.round, self.points = 0, [0] * self.players

    def movers(self):
        return [self.round % self.players] if self.round < 8 else []

    def legal(self, seat):
        return ["left", "right", "again"]

    def apply(self, seat, move):
        self.round += move != "again"
        self.points[seat] += move == "left"

    def view(self, seat):
        return {"points": self.points[seat]}

    def scores(self):
        return self.points


class Masked(Whispers):
    """The next seat hears that a turn has ended, but not how."""

    name = "masked"

    def shown_to(self, watcher, seat, move):
        return "?" if watcher == (seat + 1) % self.players and move != "again" else None


OPEN_GAMES = [Nim, Auction, Words, Grab, Whispers, Masked]


def nim_with(folder, changes):
    """Nim, with these members in a subclass. The line to blame ends in `# here`."""
    path = folder / "changed.py"
    changed = "\n\nclass Changed(Nim):\n" + indent(dedent(changes).strip(), "    ")
    path.write_text(f"{HEAD}{NIM_FILE.read_text()}{changed}\n")
    return path


def with_setup(line, before=""):
    return f"{before}\ndef setup(self):\n    super().setup()\n    {line}"


def as_program(rules):
    return ProgramEngine(rules.declaration(), GameServer(rules).answer)


def open_match(rules, players=2, seed=0, absent=None, engine=PythonEngine, **conditions):
    deal = Seed(str(seed).encode())
    setting = GAMES.conditions(rules, players, **conditions)
    return Match(deal_header(setting, deal, ["bot"] * players), deal, absent, engine(rules))


def play_out(match, answer):
    """What each seat is sent. `answer(seat, turn)` gives a failure, or an action and its time."""
    sent = [[match.table.start(seat)] for seat in range(match.table.header.setting.players)]
    while turns := match.next_turns():
        for seat, turn in turns.items():
            sent[seat].append(turn)
            given = answer(seat, turn)
            match.fail(seat, given) if isinstance(given, Failure) else match.answer(seat, *given)
    return [[*messages, match.table.end(seat)] for seat, messages in enumerate(sent)]


def first_move(seat, turn):
    return turn.legal[0], 0


def erratic(seed):
    """Mostly a listed move; now and then another, a wait, a crash or a timeout."""
    chance = random.Random(seed)

    def answer(seat, turn):
        luck = chance.random()
        if luck < 0.03:
            return Failure(chance.choice(["crash", "timeout"]), "gone")
        odd = [Move("word"), Move('Nö "word"\n'), Move("x" * 1001), WAIT]
        return chance.choice(odd if luck < 0.1 else turn.legal), chance.randrange(9000)

    return answer
