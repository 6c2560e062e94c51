const byId = (id) => document.getElementById(id);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack(byId("data").textContent);
const last = data.steps.length - 1;
const state = { step: 0, view: 0, pause: data.pause, timer: null };
const defined = new Set();

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

// Figures join the page when first used: a long game has tens of thousands.
function define(markup) {
  for (const [, number] of markup.matchAll(/href="#f(\d+)"/g)) {
    if (defined.has(number)) continue;
    defined.add(number);
    define(data.figures[number]);
    byId("figures").insertAdjacentHTML("beforeend", `<g id="f${number}">${data.figures[number]}</g>`);
  }
}

function showPicture(step) {
  const picture = byId("picture");
  const parts = step.pictures[state.view];
  const old = new Map([...picture.children].map((node) => [Number(node.dataset.part), node]));
  for (const [part, node] of old) if (!parts.includes(part)) node.remove();
  parts.forEach((part, place) => {
    if (old.has(part)) return;
    define(data.parts[part]);
    const node = document.createElementNS(picture.namespaceURI, "g");
    node.dataset.part = part;
    node.innerHTML = data.parts[part];
    picture.insertBefore(node, picture.children[place] ?? null);
  });
  byId("table").setAttribute("aria-label", step.statuses[state.view]);
}

// A seat's view has only its own decisions: another's choices would give away that hand.
function visibleDecision(step) {
  const viewer = data.viewers[state.view];
  return step.decision && (viewer === null || viewer === step.decision.seat) ? step.decision : null;
}

function oddsRow([move, odds], decision) {
  const row = document.createElement("li");
  const made = move === decision.move;
  row.append(element("span", made ? `${move} (played)` : move));
  if (decision.value !== null) row.append(element("span", `${(100 * odds).toFixed(1)}%`));
  row.classList.toggle("made", made);
  row.style.setProperty("--share", `${100 * odds}%`);
  return row;
}

function showDecision(step) {
  const decision = visibleDecision(step);
  const value = decision?.value ?? null;
  byId("move").textContent = decision ? `Seat ${decision.seat}: ${decision.move}` : step.statuses[state.view];
  byId("opinion").hidden = !decision?.odds.length;
  byId("agent").textContent = `What ${data.agent} would do`;
  byId("odds").replaceChildren(...(decision?.odds ?? []).map((pair) => oddsRow(pair, decision)));
  byId("value").textContent = value === null ? "" : `Value estimate: ${value < 0 ? "" : "+"}${value.toFixed(2)}`;
}

function show() {
  const step = data.steps[state.step];
  showPicture(step);
  showDecision(step);
  byId("scrub").value = state.step;
  byId("count").textContent = `${data.first + state.step} / ${data.first + last}`;
  byId("back").disabled = state.step === 0;
  byId("forward").disabled = state.step === last;
  byId("play").textContent = state.timer === null ? "Play" : "Pause";
  [...byId("views").children].forEach((button, view) => button.setAttribute("aria-pressed", view === state.view));
}

// Of a run of positions that look the same from this view, only the last is stopped at.
function isStop(number) {
  const [step, next] = [data.steps[number], data.steps[number + 1]];
  return !next || visibleDecision(step) || String(step.pictures[state.view]) !== String(next.pictures[state.view]);
}

function advance(steps) {
  const way = Math.sign(steps);
  while (!isStop(state.step)) state.step++;
  for (let number = state.step + way, left = Math.abs(steps); left && data.steps[number]; number += way) {
    if (isStop(number)) [state.step, left] = [number, left - 1];
  }
}

function stop() {
  clearTimeout(state.timer);
  state.timer = null;
}

function schedule() {
  state.timer = setTimeout(() => {
    advance(1);
    if (state.step === last) stop();
    else schedule();
    show();
  }, state.pause);
}

function togglePlay() {
  if (state.timer !== null) return stop();
  if (state.step === last) state.step = 0;
  schedule();
}

function move(steps) {
  stop();
  advance(steps);
}

function goTo(step) {
  stop();
  state.step = step;
}

const turnView = (steps) => (state.view = (state.view + steps + data.viewers.length) % data.viewers.length);
const pace = (factor) => (state.pause = Math.min(Math.max(state.pause * factor, 20), 10000));
const keys = {
  arrowleft: (event) => move(event.shiftKey ? -10 : -1),
  arrowright: (event) => move(event.shiftKey ? 10 : 1),
  home: () => goTo(0),
  end: () => goTo(last),
  " ": togglePlay,
  arrowup: () => turnView(-1),
  arrowdown: () => turnView(1),
  t: () => (state.view = 0),
  "+": () => pace(2 / 3),
  "=": () => pace(2 / 3),
  "-": () => pace(3 / 2),
};

function on(target, kind, change) {
  target.addEventListener(kind, (event) => {
    change(event);
    show();
  });
}

document.addEventListener("keydown", (event) => {
  const change = keys[event.key.toLowerCase()];
  if (!change || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  change(event);
  show();
});
// Some browsers click the focused button when Space comes up.
document.addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
on(byId("back"), "click", () => move(-1));
on(byId("forward"), "click", () => move(1));
on(byId("play"), "click", togglePlay);
on(byId("scrub"), "input", (event) => goTo(Number(event.target.value)));
data.viewers.forEach((viewer, view) => {
  const name = viewer === null ? "The whole truth" : `Seat ${viewer}`;
  const button = element("button", view === 0 ? name : viewer);
  button.setAttribute("aria-label", name);
  button.classList.toggle("wide", view === 0);
  on(button, "click", () => (state.view = view));
  byId("views").append(button);
});
byId("scrub").max = last;
show();
