use referee_kit::{find_grid, Action, Bot, Start, Turn};

struct MyBot;

// `Bot` also has the hooks setup, on_start and on_end.
impl Bot for MyBot {
    /// CHANGE THIS FUNCTION. It chooses the bot's action, in the four TIC games.
    /// What it prints with `eprintln!` goes to `referee bot logs`.
    fn act(&mut self, turn: &Turn, start: &Start) -> Action {
        if start.game == "gridsy" {
            if let Some(grid) = find_grid(&turn.view.hand, start.options.size.unwrap_or(4)) {
                return Action::Call { grid };
            }
        }
        let moves: Vec<_> = turn.legal.iter().filter(|a| **a != Action::Wait).collect();
        if moves.is_empty() {
            return Action::Wait;
        }
        moves[turn.id % moves.len()].clone()
    }
}

fn main() -> std::io::Result<()> {
    referee_kit::run(MyBot)
}
