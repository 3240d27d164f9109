//! Connects a bot to the referee over JSON lines, and has helpers for cards.

mod cards;
mod connection;
mod json;
mod messages;
pub mod open_game;

use std::io;

use serde_json::Value;

pub use cards::{find_grid, Card};
pub use messages::{Action, End, Event, Options, Start, Turn, View};

/// What a bot for the TIC games implements. One process plays many matches, one at a time.
pub trait Bot {
    /// Runs once, before hello. Load models here: it is not think time.
    fn setup(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Is told that a match begins. Its time is charged to the first action.
    fn on_start(&mut self, _start: &Start) {}

    /// Is told before each turn what is left of the bank, if the match has one.
    fn on_bank(&mut self, _bank_ms: u64) {}

    /// Is told before each turn, if there is a time control, what each seat has left and what
    /// each of its moves adds.
    fn on_clocks(&mut self, _time_left_ms: &[u64], _increment_ms: &[u64]) {}

    /// Answers a turn.
    fn act(&mut self, turn: &Turn, start: &Start) -> Action;

    /// Is asked after each `act`. True gives up the match instead: a loss, but no fault.
    fn resigns(&mut self) -> bool {
        false
    }

    /// Is told the result.
    fn on_end(&mut self, _end: &End) {}
}

/// Plays until the referee closes standard input. For open games, see [`open_game::run`].
pub fn run(bot: impl Bot) -> io::Result<()> {
    connection::play(&mut TicPlayer(bot, Start::default()), &mut connection::FirstLegal)
}

/// A bot, and the start of its current match.
struct TicPlayer<B>(B, Start);

impl<B: Bot> connection::Player for TicPlayer<B> {
    fn setup(&mut self) -> io::Result<()> {
        self.0.setup()
    }

    fn start(&mut self, body: &Value) {
        self.1 = json::start(body);
        self.0.on_start(&self.1);
    }

    fn act(&mut self, body: &mut Value) -> Value {
        if let Some(bank_ms) = body["bank_ms"].as_u64() {
            self.0.on_bank(bank_ms);
        }
        if let Some((time_left_ms, increment_ms)) = json::clocks(body) {
            self.0.on_clocks(&time_left_ms, &increment_ms);
        }
        match self.0.act(&json::turn(body), &self.1) {
            _ if self.0.resigns() => json::resign(),
            action => json::from_action(&action),
        }
    }

    fn end(&mut self, body: &mut Value) {
        self.0.on_end(&json::end(body));
    }
}
