from itertools import permutations

import pytest

from referee.bots.process.start import Origin
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, submissions
from referee.seeds import Seed
from referee.tournament.entrants import draw_numbers, find_candidates, labels, read_lineup
from referee.tournament.plan import make_plan, store_plan


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        yield store


@pytest.fixture
def entries(tmp_path):
    folder = tmp_path / "entries"
    for name in ("ada", "bob"):
        (folder / name).mkdir(parents=True)
        (folder / name / "bot.py").write_text(f"# {name}")
    (folder / "cy.py").write_text("# cy")
    (folder / "README.md").write_text("Hand-ins")
    return folder


def test_a_glob_enters_every_bot_with_its_parameters_and_says_what_it_left_out(store, entries):
    notes = []
    found = find_candidates(store, ["entries/*,depth=3"], entries.parent, note=notes.append)
    assert [(one.name, one.params) for one in found] == [
        (name, {"depth": "3"}) for name in ("ada", "bob", "cy")
    ]
    assert notes == [f"Leaving out {entries / 'README.md'}, which is not a bot."]


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        ("gredy", "Did you mean 'greedy'"),
        ("entries/adda", "Did you mean 'entries/ada'"),
        ("entries/*.js", "no bot matches"),
        ("", "not the name or path"),
    ],
)
def test_an_unknown_bot_is_refused_with_a_hint(store, entries, reference, said):
    with pytest.raises(InputError, match=said):
        find_candidates(store, [reference], entries.parent)


def test_a_house_name_means_the_house_bot_even_beside_a_folder_of_that_name(store, entries):
    (entries / "ada").rename(entries / "greedy")
    house, own = find_candidates(store, ["greedy", "./greedy"], entries)
    assert house == find_candidates(store, ["greedy"])[0]
    assert own.digest != house.digest


def test_submitted_code_is_known_by_its_content_under_any_name(store, entries):
    (ada,) = find_candidates(store, ["ada"], entries)
    bots.add_bot(store, "handed-in", ada.digest, owner="ada")
    found = find_candidates(store, ["ada", "handed-in", "bob"], entries)
    assert [one.origin is Origin.SUBMITTED for one in found] == [True, True, False]


def test_a_rejected_hand_in_is_still_submitted_code(store, entries):
    (ada,) = find_candidates(store, ["ada"], entries)
    submissions.reject(store, submissions.add_submission(store, "ada", "ada", ada.digest, 1), "no")
    assert [one.origin is Origin.SUBMITTED for one in find_candidates(store, ["ada"], entries)] == [
        True
    ]


def test_a_house_name_frees_only_the_house_bots_own_files_from_the_sandbox(store, entries):
    (entries / "ada" / "bot.toml").write_text('name = "greedy"\nrun = "{python} bot.py"')
    plan = make_plan(store, TournamentConfig(bots=("greedy", str(entries / "ada"))), print)
    for number, candidate in enumerate(plan.candidates):
        bots.add_bot(store, f"handed-in-{number}", candidate.digest, owner="ada")
    entrants = read_lineup(store, store_plan(store, plan), sandbox=False).entrants
    seated = {one.label: one.sandboxed for one in entrants.values()}
    assert seated == {"greedy@1": False, "greedy@2": True}
    assert [one.origin is Origin.SUBMITTED for one in find_candidates(store, list(seated))] == list(
        seated.values()
    )


def test_an_unreadable_bot_stops_all_unless_it_may_forfeit(store, entries):
    (entries / "bob" / "bot.toml").write_text("run = ")
    with pytest.raises(InputError, match="not valid TOML"):
        find_candidates(store, ["*"], entries)
    found = find_candidates(store, ["*"], entries, keep_going=True)
    assert [one.name for one in found if one.problem] == ["bob"]


def test_the_order_of_entry_has_no_say_in_an_entrants_number(store):
    found = find_candidates(store, ["random", "greedy", "greedy,a=1", "expert"])
    numberings = {
        tuple(sorted(zip(draw_numbers(order, Seed(b"")), map(repr, order), strict=True)))
        for order in permutations(found)
    }
    assert len(numberings) == 1


def test_a_label_is_the_plain_name_unless_entrants_share_it():
    def entered(name, version=1, **params):
        return bots.StoredBot(0, name, version, "", "", 1, None, 0), params

    field = [entered("a", c="1"), entered("b"), entered("b", 2), entered("c"), entered("c", d="3")]
    field += [entered("e"), entered("e"), entered("e#2")]
    assert labels(field) == ["a", "b@1", "b@2", "c", "c,d=3", "e", "e#3", "e#2"]
