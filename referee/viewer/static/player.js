// Which frame of which view is shown, and the controls that change that.
const MS_A_STEP = 1000;
const wide = matchMedia("(min-width: 1000px)");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const views = match.views.map(unpack);
let view;
let step = 0;
let timer = null;
let addressTimer = null;

/** The file lists for each frame only what has changed. */
function unpack(packed) {
  let frame = { faulted: [] };
  const frames = packed.frames.map((changes, index) => {
    frame = { ...frame, isLast: index === packed.frames.length - 1 };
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
  const frame = view.frames[step];
  if (step === from + 1 && !calm.matches) animateTable(frame, Math.min(450, stepTime() * 0.6));
  else drawTable(frame);
  drawDetails(frame, step);
  markMove(step);
  moveCursor(frame.tick);
  byId("scrub").value = step;
  byId("position").textContent = `${step} / ${lastStep()}`;
  byId("position").href = addressOf(step);
  // Browsers limit how often a page may change its address.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", addressOf(step)), 150);
}

function seek(wanted) {
  pause();
  showStep(wanted);
}

function showView(next, at) {
  view = next;
  step = at;
  byId("view").selectedIndex = views.indexOf(view);
  byId("scrub").max = lastStep();
  drawMoves(view.frames, addressOf);
  layOut();
}

function switchView(index) {
  const next = views[index % views.length];
  if (next !== view)
    showView(
      next,
      next.order.findLastIndex((order) => order <= view.order[step]),
    );
}

function layOut() {
  const root = document.documentElement;
  const tableEnd = () => table.getBoundingClientRect().bottom + scrollY;
  const fits = wide.matches
    ? () => root.scrollHeight <= root.clientHeight
    : () => tableEnd() + byId("controls").offsetHeight + rem() <= root.clientHeight;
  drawHistory(view);
  showStep(step);
  fitTable(view.frames, fits);
  showStep(step);
}

function setPlaying(playing) {
  clearTimeout(timer);
  timer = playing ? setTimeout(playOn, stepTime()) : null;
  byId("play").setAttribute("aria-pressed", playing);
  byId("caption").setAttribute("aria-live", playing ? "off" : "polite");
}

function playOn() {
  showStep(step + 1);
  setPlaying(step < lastStep());
}

function togglePlay() {
  if (timer !== null) return pause();
  showStep(step === lastStep() ? 0 : step + 1);
  setPlaying(step < lastStep());
}

function changeSpeed(by) {
  const speed = byId("speed");
  speed.selectedIndex = Math.max(0, Math.min(speed.selectedIndex + by, speed.length - 1));
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const next = views.find(({ seat }) => `${seat}` === wanted.get("seat")) ?? views[0];
  const at = Number.parseInt(wanted.get("step"), 10) || 0;
  pause();
  if (next === view) showStep(at);
  else showView(next, at);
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

function onKey(event) {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  // Space is how the keyboard presses a button or opens a menu.
  const isTheControls = event.key === " " && event.target.matches("button, select");
  if (!action || isTheControls || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function onDrag(event) {
  if (event.buttons !== 1) return;
  const tick = tickAt(event);
  seek(view.frames.findLastIndex((frame) => frame.tick <= tick));
}

for (const [id, action] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", (event) => {
    // After a click with the mouse, space should play, and not press that button again.
    if (event.detail) event.currentTarget.blur();
    action();
  });
}
for (const id of ["lanes", "chart"]) {
  byId(id).addEventListener("pointerdown", onDrag);
  byId(id).addEventListener("pointermove", onDrag);
}
byId("scrub").addEventListener("input", (event) => seek(event.target.valueAsNumber));
byId("view").addEventListener("change", (event) => switchView(event.target.selectedIndex));
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);

// A phone's height changes as its address bar slides away, which is no reason to start again.
let laidOutWidth = innerWidth;
addEventListener("resize", () => {
  if (wide.matches || innerWidth !== laidOutWidth) layOut();
  laidOutWidth = innerWidth;
});

setUpTable(views[0].frames[0]);
followAddress();
