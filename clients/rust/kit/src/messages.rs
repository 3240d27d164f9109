//! What the referee and a bot say to each other.

use std::collections::HashMap;

use crate::Card;

/// A match begins.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// "times-a-ticking", "gridsy", "tic-a-long" or "go-ticking".
    pub game: String,
    /// This bot's seat, from 0.
    pub seat: usize,
    pub players: usize,
    /// For the bot's own randomness.
    pub seed: u64,
    /// The most think time that one answer may take. 0 means no deadline.
    pub move_ms: u64,
    /// "race" or "lockstep".
    pub clock: String,
    /// The think time that one tick stands for in a race.
    pub tick_ms: u64,
    pub options: Options,
    /// The values given after the bot's name, as in `my-bot,depth=3`.
    pub params: HashMap<String, String>,
}

/// The variant being played. All of this game's options are set, and no others.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub deck_size: Option<usize>,
    pub catch: Option<String>,
    pub size: Option<usize>,
    pub hand_size: Option<usize>,
    pub gift_on: Option<String>,
    pub skip_on: Option<String>,
    pub ending: Option<String>,
}

/// The bot must act.
#[derive(Clone, Debug)]
pub struct Turn {
    /// Counts this seat's turns in the match, from 1.
    pub id: usize,
    pub tick: u64,
    pub view: View,
    /// The steps since this seat last heard, its own included, oldest first.
    pub events: Vec<Event>,
    /// The allowed actions, `Wait` last. Calls, bluffs and challenges are not listed.
    pub legal: Vec<Action>,
    /// The think time charged for this seat's last action, in microseconds.
    pub last_think_us: u64,
}

/// The table as this seat sees it. Lists that a game does not use are empty.
#[derive(Clone, Debug)]
pub struct View {
    pub hand: Vec<Card>,
    /// The top card of each centre pile.
    pub centre: Vec<Card>,
    /// By seat: how many cards it holds.
    pub hand_sizes: Vec<usize>,
    /// How many cards are left to draw.
    pub stock: usize,
    /// Time's a Ticking, by seat: the Tics that opponents must make before it may play again.
    pub frozen: Vec<usize>,
    /// Go Ticking, by seat: pairs laid.
    pub pairs: Vec<usize>,
    /// Gridsy, by seat: its cards.
    pub open_hands: Vec<Vec<Card>>,
}

/// A step that some seat made.
#[derive(Clone, Debug)]
pub struct Event {
    pub tick: u64,
    pub seat: usize,
    pub action: Action,
    /// "ok", "too_slow", "caught", "frozen" or "wrong".
    pub outcome: String,
}

/// The match is over.
#[derive(Clone, Debug)]
pub struct End {
    /// By seat: its place. 1 is best, and equal seats share a place.
    pub ranks: Vec<usize>,
    pub scores: Vec<i32>,
    /// "out", "gridsy", "deck_out", "stalemate", "limit", "fault" or "resigned".
    pub reason: String,
    /// The steps since this seat's last turn.
    pub events: Vec<Event>,
}

/// One thing that a seat does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Lay `card` on the centre card `on`, or in Go Ticking pair it with the new card `on`.
    Play { card: Card, on: Card },
    /// Claim that this centre card was no Tic.
    Challenge { card: Card },
    /// Trade one's own card `give` for the centre card `take`.
    Swap { give: Card, take: Card },
    /// Claim a finished grid, row by row.
    Call { grid: Vec<Card> },
    /// Take the top card of the stock.
    Draw,
    /// Hand `card` to the seat `to`.
    Give { card: Card, to: usize },
    /// Ask `seat` for a card with a trait.
    Ask { seat: usize, wanted: String },
    /// Sleep until the table changes, or in a game of turns decline.
    Wait,
}
