use referee_kit::open_game::{run, Action, Bot, Start, Turn};

struct MyBot;

// `Bot` also has the hooks setup, on_start and on_end.
impl Bot for MyBot {
    /// CHANGE THIS FUNCTION. Return one of `turn.legal`, or `Action::Move(text)`, or for a move
    /// that is not text `Action::json_move(value)`. `action.move_value()` reads either kind.
    /// `turn.state` is all that this seat may know, as a `serde_json::Value`.
    /// What it prints with `eprintln!` goes to `referee bot logs`.
    fn act(&mut self, turn: &Turn, start: &Start) -> Action {
        let moves: Vec<_> = turn.legal.iter().filter(|a| **a != Action::Wait).collect();
        moves[(start.seed as usize + turn.id) % moves.len()].clone()
    }
}

fn main() -> std::io::Result<()> {
    run(MyBot)
}
