//! Cards, and how two of them match.

use std::fmt;

const SHAPES: [&str; 6] = ["", "circle", "crescent", "triangle", "square", "star"];
const COLOURS: [&str; 6] = ["", "violet", "cyan", "yellow", "orange", "red"];
const GRID_TRIES: u32 = 20_000;

/// A card's digits are its number, shape and colour: 354 is three orange stars. 0 is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card(pub u16);

impl Card {
    /// From 1 to 5.
    pub fn number(self) -> u16 {
        self.0 / 100
    }

    /// A word such as "star".
    pub fn shape(self) -> &'static str {
        SHAPES[usize::from(self.0 / 10 % 10)]
    }

    /// A word such as "orange".
    pub fn colour(self) -> &'static str {
        COLOURS[usize::from(self.0 % 10)]
    }

    /// Whether a trait, "1" to "5" or a shape or a colour, describes the card.
    pub fn has_trait(self, word: &str) -> bool {
        word.parse() == Ok(self.number()) || word == self.shape() || word == self.colour()
    }

    /// How many traits two cards have in common.
    pub fn shared(self, other: Card) -> usize {
        let same = |place: &u16| self.0 / place % 10 == other.0 / place % 10;
        [100, 10, 1].into_iter().filter(same).count()
    }

    /// Two traits in common.
    pub fn is_tic(self, other: Card) -> bool {
        self.shared(other) == 2
    }

    /// One trait in common.
    pub fn is_single(self, other: Card) -> bool {
        self.shared(other) == 1
    }

    /// No trait in common.
    pub fn is_nic(self, other: Card) -> bool {
        self.shared(other) == 0
    }
}

/// The card as people write it: "3-star-orange".
impl fmt::Display for Card {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            0 => write!(out, "hidden"),
            _ => write!(out, "{}-{}-{}", self.number(), self.shape(), self.colour()),
        }
    }
}

/// A Gridsy grid of these cards, row by row. The search is short, so it can miss one.
pub fn find_grid(cards: &[Card], size: usize) -> Option<Vec<Card>> {
    let mut order = cards.to_vec();
    let mut tries = GRID_TRIES;
    fill(&mut order, size, 0, &mut tries).then(|| order[..size * size].to_vec())
}

/// The first `cell` cards are the grid so far, and the rest are still to place.
fn fill(order: &mut [Card], size: usize, cell: usize, tries: &mut u32) -> bool {
    if cell == size * size {
        return true;
    }
    let column = cell % size;
    for next in cell..order.len() {
        let clashes = (column > 0 && order[next].is_nic(order[cell - 1]))
            || (cell >= size && order[next].is_nic(order[cell - size]));
        if clashes || *tries == 0 {
            continue;
        }
        *tries -= 1;
        order.swap(cell, next);
        if fill(order, size, cell + 1, tries) {
            return true;
        }
        order.swap(cell, next);
    }
    false
}
