import pytest

from referee.errors import InputError
from referee.results.viewer.folder import Page, publish


def pages(**texts):
    return [
        Page(f"{name.replace('_', '/')}.html", lambda text=text: text)
        for name, text in texts.items()
    ]


def files(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()
    }


@pytest.mark.parametrize("theirs", ["index.html", "bots/a.html", "bots"])
def test_a_file_in_the_way_stops_it_before_anything_is_written(tmp_path, theirs):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("mine")
    with pytest.raises(InputError, match=theirs):
        publish(tmp_path, pages(first="", bots_a="", index=""))
    assert files(tmp_path) == {theirs: "mine"}


def test_a_read_only_place_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda place, _: place != tmp_path)  # modes do not bind root
    with pytest.raises(InputError, match="may not write there"):
        publish(tmp_path / "new" / "site", pages(index=""))


def test_it_removes_its_own_old_pages_and_nothing_else(tmp_path):
    publish(tmp_path, pages(bots_a="", replays_1="", index=""))
    (tmp_path / "bots" / "copy.html").write_text((tmp_path / "bots" / "a.html").read_text())
    (tmp_path / "notes.html").write_text("mine")
    publish(tmp_path / "inner", pages(index=""))
    publish(tmp_path, pages(index=""))
    assert set(files(tmp_path)) == {
        "index.html",
        "bots/copy.html",
        "notes.html",
        "inner/index.html",
    }
    assert not (tmp_path / "replays").exists()


def test_a_reader_keeps_the_whole_old_page_while_it_is_replaced(tmp_path):
    publish(tmp_path, pages(index="old"))
    with (tmp_path / "index.html").open() as reader:
        publish(tmp_path, pages(index="new"))
        assert reader.read().endswith("old")
    assert files(tmp_path)["index.html"].endswith("new")


def test_a_costly_page_is_rendered_only_when_its_inputs_change_or_it_is_gone(tmp_path):
    rendered = []

    def write(inputs):
        publish(tmp_path, [Page("a.html", lambda: rendered.append(inputs) or "", lambda: inputs)])

    for inputs in ("one", "one", "two"):
        write(inputs)
    (tmp_path / "a.html").unlink()
    write("two")
    assert rendered == ["one", "two", "two"]
