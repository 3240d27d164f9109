use referee_kit::*;

#[derive(Default)]
struct Echo {
    is_done: bool,
}

fn numbers(cards: &[Card]) -> Vec<u16> {
    cards.iter().map(|card| card.0).collect()
}

fn say_steps(events: &[Event]) {
    use Action::*;
    for Event { tick, seat, action, outcome } in events {
        // A released bot may name every field and every kind of action, so none can be added.
        match action {
            Play { card, .. } => eprintln!("{:?}", (tick, seat, card.0, outcome)),
            Challenge { .. } | Swap { .. } | Call { .. } | Give { .. } | Ask { .. } | Draw | Wait => {}
        }
    }
}

impl Bot for Echo {
    fn setup(&mut self) -> std::io::Result<()> {
        eprintln!("setup");
        Ok(())
    }

    fn on_start(&mut self, s: &Start) {
        eprintln!("start {:?}", (&s.game, s.seat, s.players, s.seed, s.move_ms));
        eprintln!("{:?}", (&s.clock, s.tick_ms, &s.params["depth"]));
        let o = s.options.clone();
        eprintln!("{} {}", o.deck_size.unwrap(), o.catch.unwrap());
        eprintln!("{:?}", [o.size, o.hand_size].map(Option::unwrap));
        eprintln!("{:?}", [o.gift_on, o.skip_on, o.ending].map(Option::unwrap));
    }

    fn on_bank(&mut self, bank_ms: u64) {
        eprintln!("{bank_ms}");
    }

    fn on_clocks(&mut self, time_left_ms: &[u64], increment_ms: &[u64]) {
        eprintln!("{time_left_ms:?} {increment_ms:?}");
    }

    fn resigns(&mut self) -> bool {
        self.is_done
    }

    fn act(&mut self, t: &Turn, start: &Start) -> Action {
        let Turn { id, tick, view: v, events, legal, last_think_us } = t;
        eprintln!("turn {:?}", (&start.game, id, tick, last_think_us));
        say_steps(events);
        eprintln!("{:?}", (numbers(&v.hand), numbers(&v.centre), &v.hand_sizes, v.stock));
        eprintln!("{:?}", (&v.frozen, &v.pairs, numbers(&v.open_hands[1])));
        self.is_done = *id > legal.len();
        legal[(id - 1) % legal.len()].clone()
    }

    fn on_end(&mut self, end: &End) {
        eprintln!("end {:?}", (&end.ranks, &end.scores, &end.reason));
        say_steps(&end.events);
    }
}

#[derive(Default)]
struct OpenEcho {
    clocks: [Vec<u64>; 2],
    is_done: bool,
    last_end: open_game::Value,
}

impl open_game::Bot for OpenEcho {
    fn on_clocks(&mut self, time_left_ms: &[u64], increment_ms: &[u64]) {
        self.clocks = [time_left_ms.into(), increment_ms.into()];
    }

    fn resigns(&mut self) -> bool {
        self.is_done
    }

    fn act(&mut self, t: &open_game::Turn, start: &open_game::Start) -> open_game::Action {
        use open_game::{json, Action, Action::*};
        self.is_done = t.id == 4;
        match t.id {
            1 => {}
            2 => return Move("3".into()),
            3 | 4 => return Action::json_move(Vec::<i32>::new()),
            id => return t.legal[id - 5].clone(),
        }
        let first = match &t.legal[0] {
            Move(text) => text.as_str(),
            Wait => "",
        };
        let listed: Vec<_> = t.legal.iter().map(Action::move_value).collect();
        let news = t.events.iter().map(|event| match &event.action {
            Some(action) => action.move_value().unwrap(),
            None => json!([event.tell.as_ref().unwrap()]),
        });
        let news: Vec<_> = news.collect();
        let ([left, added], end) = (&self.clocks, &self.last_end);
        Action::json_move(json!([
            start.options, start.bank_ms, t.bank_ms, left, added, t.state, news, end, first, listed
        ]))
    }

    fn on_end(&mut self, end: &open_game::End) {
        self.last_end = open_game::json!([end.scores, end.state]);
    }
}

fn main() -> std::io::Result<()> {
    let open_echo = OpenEcho::default();
    match std::env::args().nth(1).as_deref() {
        Some("tic") => run(Echo::default()),
        Some("open") => open_game::run(open_echo),
        _ => open_game::run_both(open_echo, Echo::default()),
    }
}
