// Which frame of which view is shown, and the controls that change that.
const MS_A_STEP = 1000;
const wide = matchMedia("(min-width: 1000px)");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const views = match.views.map(unpack);
let view;
let step = 0;
let place = 0; // among all the match's steps. A view that lacks that step shows the one before
let timer = null;
let addressIsDue = false;

/** The file lists for each frame only what has changed. */
function unpack(packed) {
  let frame = { faulted: [] };
  const frames = packed.frames.map((changes, index) => {
    frame = { ...frame, isFirst: index === 0, isLast: index === packed.frames.length - 1 };
    for (const [key, number] of Object.entries(changes)) frame[key] = part(number);
    if ("hands" in changes) frame.hands = frame.hands.map(part);
    if (frame.inside?.fault) frame.faulted = [...frame.faulted, frame.move.seat];
    return frame;
  });
  const hasStock = frames.some(({ stock }) => stock > 0);
  return { ...packed, frames: frames.map((each) => ({ ...each, hasStock })) };
}

const lastStep = () => view.frames.length - 1;
const pause = () => setPlaying(false);
const stepTime = () => MS_A_STEP / byId("speed").value;
const addressOf = (at) => `#step=${at}${view.seat === null ? "" : `&seat=${view.seat}`}`;

function showStep(wanted) {
  const from = step;
  step = Math.max(0, Math.min(wanted, lastStep()));
  place = view.order[step];
  const frame = view.frames[step];
  if (step === from + 1 && frame.flights && !calm.matches)
    animateTable(frame, Math.min(450, stepTime() * 0.6));
  else drawTable(frame);
  drawDetails(frame, step);
  markMove(step);
  moveCursor(frame.tick);
  byId("scrub").value = step;
  byId("position").textContent = `${step} / ${lastStep()}`;
  byId("position").href = addressOf(step);
  if (addressIsDue) return;
  // Browsers limit how often a page may change its address.
  addressIsDue = true;
  setTimeout(() => {
    addressIsDue = false;
    if (view) history.replaceState(null, "", addressOf(step));
  }, 350);
}

function seek(wanted) {
  pause();
  showStep(wanted);
}

function showView(next, at) {
  view = next;
  step = at;
  byId("no-view").hidden = true;
  byId("view").selectedIndex = views.indexOf(view);
  byId("scrub").max = lastStep();
  drawMoves(view.frames, addressOf);
  drawVerdict(view.frames, addressOf);
  layOut();
}

function switchView(index) {
  const [next, kept] = [views[index % views.length], place];
  if (next === view) return;
  const at = next.order.findLastIndex((order) => order <= kept);
  showView(next, Math.max(at, 0));
  place = kept;
}

function layOut() {
  const root = document.documentElement;
  const tableEnd = () => table.getBoundingClientRect().bottom + scrollY;
  const fits = wide.matches
    ? () => root.scrollHeight <= root.clientHeight
    : () => tableEnd() + byId("controls").offsetHeight + rem() <= root.clientHeight;
  table.style.setProperty("--controls", `${byId("controls").offsetHeight}px`);
  drawHistory(view);
  showStep(step);
  stage().fit(view.frames, fits);
  showStep(step);
}

function setPlaying(playing) {
  clearTimeout(timer);
  timer = playing ? setTimeout(playOn, stepTime()) : null;
  byId("play").setAttribute("aria-pressed", playing);
  byId("caption").setAttribute("aria-live", playing ? "off" : "polite");
}

/** Moves that were sealed are played as one. */
function playOn() {
  showStep(view.frames.findIndex(({ sealed }, at) => at > step && !sealed));
  setPlaying(step < lastStep());
}

function togglePlay() {
  if (timer !== null) return pause();
  if (step < lastStep()) return playOn();
  showStep(0);
  setPlaying(step < lastStep());
}

function changeSpeed(by) {
  const speed = byId("speed");
  speed.selectedIndex = Math.max(0, Math.min(speed.selectedIndex + by, speed.length - 1));
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const next = wanted.has("seat")
    ? views.find(({ seat }) => `${seat}` === wanted.get("seat"))
    : views[0];
  const at = Number.parseInt(wanted.get("step"), 10) || 0;
  pause();
  if (!next) showNoView();
  else if (next === view) showStep(at);
  else showView(next, at);
}

/** Another view in its place would show cards that the link was meant to hide. */
function showNoView() {
  view = undefined;
  byId("no-view").hidden = false;
  byId("view").selectedIndex = -1;
}

const BUTTONS = {
  start: () => seek(0),
  back: () => seek(step - 1),
  play: togglePlay,
  next: () => seek(step + 1),
  end: () => seek(lastStep()),
};
const KEYS = {
  Home: BUTTONS.start,
  ArrowLeft: BUTTONS.back,
  " ": togglePlay,
  ArrowRight: BUTTONS.next,
  End: BUTTONS.end,
  PageUp: () => seek(step - 10),
  PageDown: () => seek(step + 10),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "-": () => changeSpeed(-1),
  v: () => switchView(views.indexOf(view) + 1),
};

const SCROLLING_KEYS = ["PageUp", "PageDown", "Home", "End"];

function onKey(event) {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  // Space is how the keyboard presses a button or opens a menu.
  const isTheControls = event.key === " " && event.target.matches("button, select");
  const scrolls =
    SCROLLING_KEYS.includes(event.key) && event.target.closest("#details, #rules, .sheet");
  if (
    !view ||
    !action ||
    isTheControls ||
    scrolls ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  event.preventDefault();
  action();
}

/** A finger that moves is scrolling the page. Its tap comes as a click. */
function onDrag(event) {
  if (event.buttons === 1 && event.pointerType === "mouse") seek(stepAt(view.frames, event));
}

for (const [id, action] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", (event) => {
    // After a click with the mouse, space should play, and not press that button again.
    if (event.detail) event.currentTarget.blur();
    action();
  });
}
for (const id of ["lanes", "chart"]) {
  for (const type of ["pointerdown", "pointermove"]) byId(id).addEventListener(type, onDrag);
  byId(id).addEventListener("click", (event) => seek(stepAt(view.frames, event)));
}
byId("verdict").addEventListener("click", ({ target }) => {
  if (!target.matches("a")) return;
  // Once the link has been followed, and the fault is drawn.
  setTimeout(() => byId("details").focus());
});
byId("scrub").addEventListener("input", (event) => seek(event.target.valueAsNumber));
byId("view").addEventListener("change", (event) => switchView(event.target.selectedIndex));
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);

// A phone's height changes as its address bar slides away, which is no reason to start again.
let laidOutWidth = innerWidth;
addEventListener("resize", () => {
  if (view && (wide.matches || innerWidth !== laidOutWidth)) layOut();
  laidOutWidth = innerWidth;
});

byId("notice").hidden = true;
setUpTable(views[0].frames[0]);
followAddress();
