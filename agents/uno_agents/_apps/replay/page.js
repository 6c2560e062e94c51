async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack(byId("data").textContent);
const last = data.steps.length - 1;
const state = { step: 0, view: 0, pause: data.pause, timer: null, listed: null, stepped: false };
const MARKS = { party: "\u25c6", challenge: "\u25b2", round: "\u25a0" };
const ROUND_PAUSES = 4;
const entries = data.steps.flatMap((step, number) => (step.entry ? [{ number, ...step.entry }] : []));
const markOf = (groups) => groups.find((group) => group in MARKS);
const endsRound = (step) => step.entry?.groups.includes("round");

function frameAt(number) {
  const [table, news, ...seats] = data.steps[number].frames[state.view].map((part) => JSON.parse(data.parts[part]));
  return { ...table, ...news, seats };
}

// Cards move only on a single step forwards.
function showTable() {
  const frame = frameAt(state.step);
  showBoard(frame, state.stepped ? Math.min(state.pause, 800) : 0);
  state.stepped = false;
  let told = state.step;
  while (told > 0 && !frameAt(told).lines.length) told--;
  showLatest(frameAt(told).lines);
  byId("status").textContent = frame.status;
  byId("scores").textContent = frame.scores?.join(", ");
  byId("hand").setAttribute("aria-label", `In hand: ${frame.hand.map(cardName).join(", ")}`);
  spread(byId("hand"), frame.hand);
}

// Where a move shows on the table, if it does: as a card in the hand, a pile or a seat.
function placeOfMove(move) {
  if (move === "draw") return byId(board.frame.mini.length ? "mini" : "deck");
  if (move.startsWith("seat:")) return byId("seats").children[move.slice("seat:".length)];
  return byId("hand").querySelector(`[href="#small-${move}"]`);
}

function outlineCard(card, verdict) {
  const corner = `x="${card.getAttribute("x")}" y="${card.getAttribute("y")}"`;
  card.parentElement.insertAdjacentHTML("beforeend", `<rect class="${verdict}" ${corner} width="${CARD_WIDTH}" height="${CARD_HEIGHT}" rx="8"/>`);
}

function markMoves(cost) {
  byId("legend").hidden = !cost;
  for (const verdict of ["played", "better"]) {
    byId("board").querySelector(`.${verdict}`)?.classList.remove(verdict);
    const place = cost && placeOfMove(cost[verdict]);
    place?.classList.add(verdict);
    if (place instanceof SVGElement) outlineCard(place, verdict);
    byId("legend").querySelector(`.${verdict}`).hidden = !place;
  }
}

// A seat's view has only its own decisions: another's choices would give away that hand.
function visibleDecision(step) {
  const viewer = data.views[state.view].seat;
  return step.decision && (viewer === null || viewer === step.decision.seat) ? step.decision : null;
}

function oddsRow([move, odds, made], decision) {
  const row = document.createElement("li");
  row.append(element("span", made ? `${move} (played)` : move));
  if (decision.value !== null) row.append(element("span", `${(100 * odds).toFixed(1)}%`));
  row.classList.toggle("made", made);
  row.style.setProperty("--share", `${100 * odds}%`);
  return row;
}

function showDecision(step) {
  const decision = visibleDecision(step);
  const value = decision?.value ?? null;
  byId("move").textContent = decision?.move ?? (state.step === last ? "None" : "Not shown in this view");
  byId("cost").textContent = decision && step.cost?.text;
  markMoves(decision && step.cost);
  byId("replies").replaceChildren(...(decision?.replies ?? []).map((text) => element("p", `It ${text}`)));
  byId("opinion").hidden = !decision?.odds.length;
  byId("agent").textContent = `What ${data.agent} would do`;
  byId("odds").replaceChildren(...(decision?.odds ?? []).map((pair) => oddsRow(pair, decision)));
  byId("value").textContent = value === null ? "" : `Value estimate: ${value < 0 ? "" : "+"}${value.toFixed(2)}`;
}

function jumpTo(number, text) {
  const button = element("button", text);
  button.dataset.step = number;
  on(button, "click", () => {
    goTo(number);
    byId("story").togglePopover(false);
    scrollTo(0, 0);
  });
  return button;
}

function listed(button) {
  const row = document.createElement("li");
  row.append(button);
  return row;
}

function entriesUnder(filter) {
  if (filter === "all") return entries;
  return entries.filter(({ groups }) => (filter === "notable" ? markOf(groups) : groups.includes(filter)));
}

// Each filter says how many entries it has, and one that has none is left out.
function offerFilters() {
  for (const [filter, label] of Object.entries({ notable: "Marked events", ...data.filters, all: "All events" })) {
    const { length } = entriesUnder(filter);
    if (length || filter === "all") byId("filter").append(new Option(`${MARKS[filter] ?? ""} ${label} (${length})`.trim(), filter));
  }
}

function listEvents() {
  const rows = entriesUnder(byId("filter").value);
  byId("events").replaceChildren(...rows.map(({ number, groups, text }) => listed(jumpTo(number, `${MARKS[markOf(groups)] ?? ""} ${text}`))));
}

// A move's cost tells of that seat's hand, so a seat's view lists only its own.
function listCosts() {
  const costly = [...data.steps.entries()].filter(([, step]) => step.cost && visibleDecision(step));
  costly.sort(([, one], [, other]) => one.cost.rank - other.cost.rank);
  const rows = costly.map(([number, step]) => listed(jumpTo(number, step.cost.text)));
  byId("costs").replaceChildren(...(rows.length ? rows : [element("li", "None is clearly worse than another move.")]));
}

function followEvents() {
  const list = byId("events");
  const current = [...list.querySelectorAll("button")].findLast((button) => button.dataset.step <= state.step);
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current?.setAttribute("aria-current", true);
  const offset = (current?.offsetTop ?? 0) - list.scrollTop;
  if (offset < 0 || offset > Math.max(list.clientHeight - (current?.offsetHeight ?? 0), 0)) list.scrollTop += offset;
}

function show() {
  const step = data.steps[state.step];
  showTable();
  showDecision(step);
  followEvents();
  if (state.listed !== state.view) listCosts();
  state.listed = state.view;
  byId("scrub").value = state.step;
  byId("count").textContent = `${step.number} / ${data.steps[last].number}`;
  byId("back").disabled = state.step === 0;
  byId("forward").disabled = state.step === last;
  byId("play").textContent = state.timer === null ? "Play" : "Pause";
  byId("view").selectedIndex = state.view;
}

// A position is passed over if, in this view, nothing has happened and the next looks the same.
function isStop(number) {
  const looks = (own) => String(data.steps[own].frames[state.view].toSpliced(1, 1));
  return number === last || visibleDecision(data.steps[number]) || frameAt(number).lines.length || looks(number) !== looks(number + 1);
}

function advance(steps) {
  const way = Math.sign(steps);
  state.stepped = steps === 1 && state.step < last;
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
  }, state.pause * (endsRound(data.steps[state.step]) ? ROUND_PAUSES : 1));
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

const turnView = (steps) => (state.view = (state.view + steps + data.views.length) % data.views.length);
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
  if (!change || !isShortcut(event)) return;
  event.preventDefault();
  change(event);
  show();
});
on(byId("back"), "click", () => move(-1));
on(byId("forward"), "click", () => move(1));
on(byId("play"), "click", togglePlay);
on(byId("scrub"), "input", (event) => goTo(Number(event.target.value)));
byId("view").append(...data.views.map(({ name }) => new Option(name)));
on(byId("view"), "change", (event) => (state.view = event.target.selectedIndex));
for (const { number, groups, text } of entries.filter(({ groups }) => markOf(groups))) {
  const mark = Object.assign(jumpTo(number, MARKS[markOf(groups)]), { className: markOf(groups), title: text, tabIndex: -1 });
  mark.style.left = `${(100 * number) / Math.max(last, 1)}%`;
  byId("marks").append(mark);
}
on(byId("filter"), "change", listEvents);
byId("story").addEventListener("toggle", followEvents);
offerFilters();
listEvents();
byId("costliest").hidden = !data.scored;
byId("scrub").max = last;
state.step = Math.max(data.steps.findIndex((step) => step.cost && location.hash === `#costliest-${step.cost.rank}`), 0);
show();
