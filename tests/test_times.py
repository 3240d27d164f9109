import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.errors import InputError
from referee.times import parse_time

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
SANTIAGO = "<-04>4<-03>,M9.1.6/24,M4.1.6/24"  # its clocks change at midnight


@pytest.fixture
def zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("local", "text", "utc"),
    [
        (BERLIN, "2031-07-01+02:00", "2031-07-01T21:59:59Z"),
        (BERLIN, "2031-07-01-05:00", "2031-07-02T04:59:59Z"),
        (BERLIN, "2031-07-01 +0530", "2031-07-01T18:29:59Z"),
        (BERLIN, "2031-07-01 utc", "2031-07-01T23:59:59Z"),
        (BERLIN, "20310701Z", "2031-07-01T23:59:59Z"),
        (BERLIN, "2031-07-01", "2031-07-01T21:59:59Z"),
        (BERLIN, "2031/07/01", "2031-07-01T21:59:59Z"),
        (BERLIN, " 2031-01-01 17:00 ", "2031-01-01T16:00:00Z"),
        (BERLIN, "2031-07-01t17:00:30.5 UTC+01:00", "2031-07-01T16:00:30Z"),
        (BERLIN, "2031-10-26T02:30+01:00", "2031-10-26T01:30:00Z"),
        (SANTIAGO, "2031-04-05", "2031-04-06T03:59:59Z"),
        (SANTIAGO, "2031-09-06", "2031-09-07T03:59:59Z"),
    ],
)
def test_a_time_is_read_as_it_was_meant(zone, local, text, utc):
    zone(local)
    assert parse_time(text, "as_of") == utc


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("2031-10-26T02:30", r"comes twice.*02:30:00\+02:00 or .*02:30:00\+01:00"),
        ("2031-03-30 02:30", "does not exist"),
        ("01/07/2031", "must be a time such as"),
        ("2031-02-30", "must be a time such as"),
    ],
)
def test_a_time_that_names_no_one_moment_is_refused(zone, text, said):
    zone(BERLIN)
    with pytest.raises(InputError, match=said):
        parse_time(text, "as_of")


@given(st.dates(), st.text("0123456789:+-TZ .", max_size=12))
def test_any_text_after_a_date_is_read_or_refused(day, rest):
    try:
        utc = parse_time(f"{day}{rest}", "as_of")
    except InputError:
        return
    assert parse_time(utc, "as_of") == utc
