//! Connects a bot to the referee over JSON lines, and has helpers for cards.

mod cards;
mod connection;
mod json;
mod messages;
pub mod open_game;
mod open_json;

use std::io;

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

    /// Answers a turn.
    fn act(&mut self, turn: &Turn, start: &Start) -> Action;

    /// Is told the result.
    fn on_end(&mut self, _end: &End) {}
}

/// Plays until the referee closes standard input. For open games, see [`open_game::run`].
pub fn run(mut bot: impl Bot) -> io::Result<()> {
    connection::play(Some(&mut bot), None)
}
