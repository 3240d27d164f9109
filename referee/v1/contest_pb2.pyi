from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetContestRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetContestResponse(_message.Message):
    __slots__ = ("name", "title", "game", "setting", "deadline", "now", "owner", "alias", "offers_game")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    SETTING_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    OFFERS_GAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    title: str
    game: str
    setting: str
    deadline: str
    now: str
    owner: str
    alias: str
    offers_game: bool
    def __init__(self, name: _Optional[str] = ..., title: _Optional[str] = ..., game: _Optional[str] = ..., setting: _Optional[str] = ..., deadline: _Optional[str] = ..., now: _Optional[str] = ..., owner: _Optional[str] = ..., alias: _Optional[str] = ..., offers_game: _Optional[bool] = ...) -> None: ...

class GetGameRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetGameResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class SubmitBotRequest(_message.Message):
    __slots__ = ("name", "chunk")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    name: str
    chunk: bytes
    def __init__(self, name: _Optional[str] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class SubmitBotResponse(_message.Message):
    __slots__ = ("submission",)
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    submission: Submission
    def __init__(self, submission: _Optional[_Union[Submission, _Mapping]] = ...) -> None: ...

class Submission(_message.Message):
    __slots__ = ("id", "owner", "name", "digest", "submitted_at", "status", "reason", "version", "late", "queue_place", "on_hold")
    ID_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_AT_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    QUEUE_PLACE_FIELD_NUMBER: _ClassVar[int]
    ON_HOLD_FIELD_NUMBER: _ClassVar[int]
    id: int
    owner: str
    name: str
    digest: str
    submitted_at: str
    status: str
    reason: str
    version: int
    late: bool
    queue_place: int
    on_hold: bool
    def __init__(self, id: _Optional[int] = ..., owner: _Optional[str] = ..., name: _Optional[str] = ..., digest: _Optional[str] = ..., submitted_at: _Optional[str] = ..., status: _Optional[str] = ..., reason: _Optional[str] = ..., version: _Optional[int] = ..., late: _Optional[bool] = ..., queue_place: _Optional[int] = ..., on_hold: _Optional[bool] = ...) -> None: ...

class ListSubmissionsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListSubmissionsResponse(_message.Message):
    __slots__ = ("submissions", "next_page_token")
    SUBMISSIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    submissions: _containers.RepeatedCompositeFieldContainer[Submission]
    next_page_token: str
    def __init__(self, submissions: _Optional[_Iterable[_Union[Submission, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class CancelSubmissionRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    def __init__(self, id: _Optional[int] = ...) -> None: ...

class CancelSubmissionResponse(_message.Message):
    __slots__ = ("submission",)
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    submission: Submission
    def __init__(self, submission: _Optional[_Union[Submission, _Mapping]] = ...) -> None: ...

class WatchSubmissionRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    def __init__(self, id: _Optional[int] = ...) -> None: ...

class WatchSubmissionResponse(_message.Message):
    __slots__ = ("progress", "submission")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SUBMISSION_FIELD_NUMBER: _ClassVar[int]
    progress: str
    submission: Submission
    def __init__(self, progress: _Optional[str] = ..., submission: _Optional[_Union[Submission, _Mapping]] = ...) -> None: ...

class ListBotsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListBotsResponse(_message.Message):
    __slots__ = ("bots", "next_page_token")
    BOTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    bots: _containers.RepeatedCompositeFieldContainer[BotVersion]
    next_page_token: str
    def __init__(self, bots: _Optional[_Iterable[_Union[BotVersion, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class BotVersion(_message.Message):
    __slots__ = ("name", "version", "owner", "added_at", "is_latest", "retired")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    ADDED_AT_FIELD_NUMBER: _ClassVar[int]
    IS_LATEST_FIELD_NUMBER: _ClassVar[int]
    RETIRED_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    owner: str
    added_at: str
    is_latest: bool
    retired: bool
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., owner: _Optional[str] = ..., added_at: _Optional[str] = ..., is_latest: _Optional[bool] = ..., retired: _Optional[bool] = ...) -> None: ...

class ListMatchesRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "tournament", "bot", "faults_only")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOURNAMENT_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    FAULTS_ONLY_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    tournament: str
    bot: str
    faults_only: bool
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., tournament: _Optional[str] = ..., bot: _Optional[str] = ..., faults_only: _Optional[bool] = ...) -> None: ...

class ListMatchesResponse(_message.Message):
    __slots__ = ("matches", "next_page_token")
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    matches: _containers.RepeatedCompositeFieldContainer[MatchSummary]
    next_page_token: str
    def __init__(self, matches: _Optional[_Iterable[_Union[MatchSummary, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class MatchSummary(_message.Message):
    __slots__ = ("id", "tournament", "series", "number", "game", "bots", "versions", "ranks", "scores", "reason", "faults", "real_scores", "options_json", "game_version", "bank_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    TOURNAMENT_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    BOTS_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    REAL_SCORES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    GAME_VERSION_FIELD_NUMBER: _ClassVar[int]
    BANK_MS_FIELD_NUMBER: _ClassVar[int]
    id: int
    tournament: str
    series: int
    number: int
    game: str
    bots: _containers.RepeatedScalarFieldContainer[str]
    versions: _containers.RepeatedScalarFieldContainer[int]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    scores: _containers.RepeatedScalarFieldContainer[int]
    reason: str
    faults: _containers.RepeatedCompositeFieldContainer[SeatFault]
    real_scores: _containers.RepeatedScalarFieldContainer[float]
    options_json: str
    game_version: int
    bank_ms: int
    def __init__(self, id: _Optional[int] = ..., tournament: _Optional[str] = ..., series: _Optional[int] = ..., number: _Optional[int] = ..., game: _Optional[str] = ..., bots: _Optional[_Iterable[str]] = ..., versions: _Optional[_Iterable[int]] = ..., ranks: _Optional[_Iterable[int]] = ..., scores: _Optional[_Iterable[int]] = ..., reason: _Optional[str] = ..., faults: _Optional[_Iterable[_Union[SeatFault, _Mapping]]] = ..., real_scores: _Optional[_Iterable[float]] = ..., options_json: _Optional[str] = ..., game_version: _Optional[int] = ..., bank_ms: _Optional[int] = ...) -> None: ...

class SeatFault(_message.Message):
    __slots__ = ("seat", "kind", "detail")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    seat: int
    kind: str
    detail: str
    def __init__(self, seat: _Optional[int] = ..., kind: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class WatchMatchesRequest(_message.Message):
    __slots__ = ("after_id", "bot")
    AFTER_ID_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    after_id: int
    bot: str
    def __init__(self, after_id: _Optional[int] = ..., bot: _Optional[str] = ...) -> None: ...

class WatchMatchesResponse(_message.Message):
    __slots__ = ("match",)
    MATCH_FIELD_NUMBER: _ClassVar[int]
    match: MatchSummary
    def __init__(self, match: _Optional[_Union[MatchSummary, _Mapping]] = ...) -> None: ...

class GetLeaderboardRequest(_message.Message):
    __slots__ = ("game", "all_versions", "rating")
    GAME_FIELD_NUMBER: _ClassVar[int]
    ALL_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    game: str
    all_versions: bool
    rating: str
    def __init__(self, game: _Optional[str] = ..., all_versions: _Optional[bool] = ..., rating: _Optional[str] = ...) -> None: ...

class GetLeaderboardResponse(_message.Message):
    __slots__ = ("rows",)
    ROWS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[RankedBot]
    def __init__(self, rows: _Optional[_Iterable[_Union[RankedBot, _Mapping]]] = ...) -> None: ...

class RankedBot(_message.Message):
    __slots__ = ("rank", "bot", "version", "params", "game", "setting", "matches", "mu", "sigma", "conservative", "best_rank", "worst_rank", "rating", "set_aside", "payoff", "payoff_low", "payoff_high", "repeats", "lower_is_better")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    RANK_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    SETTING_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    MU_FIELD_NUMBER: _ClassVar[int]
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    CONSERVATIVE_FIELD_NUMBER: _ClassVar[int]
    BEST_RANK_FIELD_NUMBER: _ClassVar[int]
    WORST_RANK_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    SET_ASIDE_FIELD_NUMBER: _ClassVar[int]
    PAYOFF_FIELD_NUMBER: _ClassVar[int]
    PAYOFF_LOW_FIELD_NUMBER: _ClassVar[int]
    PAYOFF_HIGH_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    LOWER_IS_BETTER_FIELD_NUMBER: _ClassVar[int]
    rank: int
    bot: str
    version: int
    params: _containers.ScalarMap[str, str]
    game: str
    setting: str
    matches: int
    mu: float
    sigma: float
    conservative: float
    best_rank: int
    worst_rank: int
    rating: str
    set_aside: int
    payoff: float
    payoff_low: float
    payoff_high: float
    repeats: int
    lower_is_better: bool
    def __init__(self, rank: _Optional[int] = ..., bot: _Optional[str] = ..., version: _Optional[int] = ..., params: _Optional[_Mapping[str, str]] = ..., game: _Optional[str] = ..., setting: _Optional[str] = ..., matches: _Optional[int] = ..., mu: _Optional[float] = ..., sigma: _Optional[float] = ..., conservative: _Optional[float] = ..., best_rank: _Optional[int] = ..., worst_rank: _Optional[int] = ..., rating: _Optional[str] = ..., set_aside: _Optional[int] = ..., payoff: _Optional[float] = ..., payoff_low: _Optional[float] = ..., payoff_high: _Optional[float] = ..., repeats: _Optional[int] = ..., lower_is_better: _Optional[bool] = ...) -> None: ...

class GetReplayRequest(_message.Message):
    __slots__ = ("match_id",)
    MATCH_ID_FIELD_NUMBER: _ClassVar[int]
    match_id: int
    def __init__(self, match_id: _Optional[int] = ...) -> None: ...

class GetReplayResponse(_message.Message):
    __slots__ = ("jsonl", "logs")
    JSONL_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    jsonl: str
    logs: _containers.RepeatedCompositeFieldContainer[SeatLog]
    def __init__(self, jsonl: _Optional[str] = ..., logs: _Optional[_Iterable[_Union[SeatLog, _Mapping]]] = ...) -> None: ...

class GetLogsRequest(_message.Message):
    __slots__ = ("bot", "match_id", "last")
    BOT_FIELD_NUMBER: _ClassVar[int]
    MATCH_ID_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    bot: str
    match_id: int
    last: int
    def __init__(self, bot: _Optional[str] = ..., match_id: _Optional[int] = ..., last: _Optional[int] = ...) -> None: ...

class GetLogsResponse(_message.Message):
    __slots__ = ("log",)
    LOG_FIELD_NUMBER: _ClassVar[int]
    log: SeatLog
    def __init__(self, log: _Optional[_Union[SeatLog, _Mapping]] = ...) -> None: ...

class SeatLog(_message.Message):
    __slots__ = ("match", "tournament", "game", "seat", "bot", "version", "fault", "fault_detail", "log")
    MATCH_FIELD_NUMBER: _ClassVar[int]
    TOURNAMENT_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    FAULT_DETAIL_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    match: int
    tournament: str
    game: str
    seat: int
    bot: str
    version: int
    fault: str
    fault_detail: str
    log: _containers.RepeatedCompositeFieldContainer[Printed]
    def __init__(self, match: _Optional[int] = ..., tournament: _Optional[str] = ..., game: _Optional[str] = ..., seat: _Optional[int] = ..., bot: _Optional[str] = ..., version: _Optional[int] = ..., fault: _Optional[str] = ..., fault_detail: _Optional[str] = ..., log: _Optional[_Iterable[_Union[Printed, _Mapping]]] = ...) -> None: ...

class Printed(_message.Message):
    __slots__ = ("turn", "text")
    TURN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    turn: int
    text: str
    def __init__(self, turn: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...
