/** A card's digits are its number, shape and colour: 354 is three orange stars. 0 is hidden. */
export type Card = number;
export type Shape = "circle" | "crescent" | "triangle" | "square" | "star";
export type Colour = "violet" | "cyan" | "yellow" | "orange" | "red";
export type Trait = "1" | "2" | "3" | "4" | "5" | Shape | Colour;

/** A match begins. */
export interface Start {
  game: "times-a-ticking" | "gridsy" | "tic-a-long" | "go-ticking";
  /** This bot's seat, from 0. */
  seat: number;
  players: number;
  /** For the bot's own randomness. */
  seed: number;
  /** The most think time that one answer may take. 0 means no deadline. */
  moveMs: number;
  /** Extra think time for the whole match. What an answer takes beyond `moveMs` comes out of it. */
  bankMs?: number;
  clock: "race" | "lockstep";
  /** The think time that one tick stands for in a race. */
  tickMs: number;
  options: Options;
  /** The values given after the bot's name, as in `my-bot,depth=3`. */
  params: Record<string, string>;
}

/** The variant being played. All of this game's options are set, and no others. */
export interface Options {
  deckSize?: number;
  catch?: "referee" | "players";
  size?: number;
  handSize?: number;
  giftOn?: Trait | "";
  skipOn?: Trait | "";
  ending?: "first-out" | "deck-out";
}

/** The bot must act. */
export interface Turn {
  /** Counts this seat's turns in the match, from 1. */
  id: number;
  tick: number;
  view: View;
  /** The steps since this seat last heard, its own included, oldest first. */
  events: Event[];
  /** The allowed actions, `wait` last. Calls, bluffs and challenges are not listed. */
  legal: Action[];
  /** The think time charged for this seat's last action, in microseconds. */
  lastThinkUs: number;
  /** What is left of the bank, if the match has one. */
  bankMs?: number;
  /** By seat, with a time control: what it has left. Empty without one. */
  timeLeftMs: number[];
  /** By seat: what each move adds to that. */
  incrementMs: number[];
}

/** The table as this seat sees it. Lists that a game does not use are empty. */
export interface View {
  hand: Card[];
  /** The top card of each centre pile. */
  centre: Card[];
  /** By seat: how many cards it holds. */
  handSizes: number[];
  /** How many cards are left to draw. */
  stock: number;
  /** Time's a Ticking, by seat: the Tics that opponents must make before it may play again. */
  frozen: number[];
  /** Go Ticking, by seat: pairs laid. */
  pairs: number[];
  /** Gridsy, by seat: its cards. */
  openHands: { cards: Card[] }[];
}

/** A step that some seat made. */
export interface Event {
  tick: number;
  seat: number;
  action: Action;
  outcome: "ok" | "too_slow" | "caught" | "frozen" | "wrong";
}

/** The match is over. */
export interface End {
  /** By seat: its place. 1 is best, and equal seats share a place. */
  ranks: number[];
  scores: number[];
  reason: "out" | "gridsy" | "deck_out" | "stalemate" | "limit" | "fault" | "resigned";
  /** The steps since this seat's last turn. */
  events: Event[];
}

interface Kinds {
  play: { card: Card; on: Card };
  challenge: { card: Card };
  swap: { give: Card; take: Card };
  call: { grid: Card[] };
  draw: Record<string, never>;
  give: { card: Card; to: number };
  ask: { seat: number; wanted: Trait };
  wait: Record<string, never>;
  /** A loss, but no fault. It is always allowed, and never listed. */
  resign: Record<string, never>;
}

/** An object with exactly one key, as in `{ play: { card: 354, on: 352 } }` or `{ wait: {} }`. */
export type Action = {
  [Kind in keyof Kinds]: Pick<Kinds, Kind> & { [Other in Exclude<keyof Kinds, Kind>]?: never };
}[keyof Kinds];

/** One process plays many matches, one at a time. Any of these may be async. */
export interface Bot {
  /** Runs once, before hello. Load models here: it is not think time. */
  setup?(): void | Promise<void>;
  /** A match begins. Its time is charged to the first action. */
  onStart?(match: Start): void | Promise<void>;
  act(turn: Turn, match: Start): Action | Promise<Action>;
  onEnd?(end: End): void | Promise<void>;
}

/** A match of an open game begins: any game but the four TIC games. */
export interface OpenStart extends Omit<Start, "game" | "options"> {
  game: string;
  /** All of the game's options, under the game's own names. */
  options: Record<string, number | boolean | string>;
}

/**
 * `{ move: "3" }`, `{ resign: {} }`, or in a race `{ wait: {} }`. In some games a `Move` is another
 * JSON value, as in `{ move: [{ ship: 3, go: "n" }] }`. Those from the referee also have `moveJson`,
 * their exact JSON text.
 */
export type OpenAction<Move = string> =
  | { move: Move; moveJson?: string; wait?: never; resign?: never }
  | { wait: Record<string, never>; move?: never; moveJson?: never; resign?: never }
  | { resign: Record<string, never>; move?: never; moveJson?: never; wait?: never };

/** A seat's move, or else something that the game tells this seat: then `action` is null. */
export interface OpenEvent<Move = string> {
  tick: number;
  seat: number;
  action: OpenAction<Move> | null;
  outcome: string;
  tell?: any;
}

export interface OpenTurn<State = any, Move = string> extends Omit<
  Turn,
  "view" | "events" | "legal"
> {
  /** All that this seat may know. The game's rules say what it holds. */
  state: State;
  events: OpenEvent<Move>[];
  /** The allowed actions, any `wait` last. In a game with free moves they are examples. */
  legal: OpenAction<Move>[];
}

export interface OpenEnd<State = any, Move = string> extends Omit<End, "reason" | "events"> {
  /** This seat's last state. */
  state: State;
  reason: string;
  events: OpenEvent<Move>[];
}

/** A `Bot` for an open game. */
export interface OpenBot<State = any, Move = string> {
  setup?(): void | Promise<void>;
  onStart?(match: OpenStart): void | Promise<void>;
  act(turn: OpenTurn<State, Move>, match: OpenStart): OpenAction<Move> | Promise<OpenAction<Move>>;
  onEnd?(end: OpenEnd<State, Move>): void | Promise<void>;
}

/** Plays until the referee closes the stream. */
export function run(bot: Bot): Promise<void>;
export function run<State = any, Move = string>(bot: OpenBot<State, Move>): Promise<void>;

export function number(card: Card): number;
export function shape(card: Card): Shape;
export function colour(card: Card): Colour;
/** The card as people write it: "3-star-orange". */
export function cardName(card: Card): string;
export function hasTrait(card: Card, trait: Trait): boolean;
/** How many traits two cards have in common. */
export function shared(a: Card, b: Card): number;
/** Two traits in common. */
export function isTic(a: Card, b: Card): boolean;
/** One trait in common. */
export function isSingle(a: Card, b: Card): boolean;
/** No trait in common. */
export function isNic(a: Card, b: Card): boolean;
/** A Gridsy grid of these cards, row by row. The search is short, so it can miss one. */
export function findGrid(cards: Card[], size: number): Card[] | undefined;
