// The table. Frames wait in a queue and are shown at the chosen pace, and a question is put only after the last.
const [LOG_LINES, LONGEST_FLIGHT] = [200, 800];
const TITLE = document.title;
const table = {
  state: {},
  queue: [],
  frame: null,
  timer: null, // For the next frame.
  hurry: null, // For skipping ahead to a Speed Play that is running out.
  closes: null, // When that runs out.
  put: null, // What the buttons were last made for.
  asked: null, // The question that is shown, and since when.
  answered: null,
  isLookingBack: false, // At the last position, from the ending.
  isLeaving: false,
};

// A round's last position stays until the person asks for the next.
const isBetweenRounds = () => Boolean(table.frame.scores && table.queue.length);

function showFrame(frame, milliseconds) {
  if (table.frame?.scores) send({ read: table.frame.round });
  table.frame = frame;
  showBoard(frame, Math.min(milliseconds, LONGEST_FLIGHT));
  const log = byId("log");
  log.append(...frame.lines.map((line) => lineOf("li", line)));
  while (log.children.length > LOG_LINES) log.firstChild.remove();
  if (frame.lines.length) showLatest(frame.recalled ? frame.lines.slice(-1) : frame.lines);
  byId("scores").replaceChildren(...(frame.scores ?? []).map((line) => element("li", line)));
  byId("scores").hidden = !frame.scores?.length;
}

function answer(move, event) {
  if (event.detail > 1) return; // The second click of two would land on the next question.
  send({ question: table.asked.id, move, seconds: (performance.now() - table.asked.at) / 1000 });
  table.answered = table.asked.id;
  showQuestion();
}

function lookBack(isLookingBack) {
  table.isLookingBack = isLookingBack;
  showQuestion();
  if (isLookingBack) byId("question").focus();
}

// With no question to answer, these are the ways for the game to go on.
function otherButtons(me, caughtUp) {
  const { people, awaited, over } = table.state;
  if (table.isLookingBack) return [element("button", "Back to the result", { onclick: () => lookBack(false) })];
  if (!connection.isLive) return [];
  if (isBetweenRounds()) return [element("button", "Next round", { onclick: (event) => event.detail > 1 || showNext() })];
  if (me.away && !over) return [handOverButton("Take my seat back", me.seat, false)];
  const late = people.find(({ seat, here, may_change }) => seat !== me.seat && may_change && awaited.includes(seat) && (!here || !me.host));
  return caughtUp && late ? [element("button", `Go on without ${late.name}\u2026`, { onclick: () => byId("company").showModal() })] : [];
}

// What is said in place of a question.
function statusOf(me, caughtUp) {
  const { state, frame } = table;
  if (me.away && !frame.scores) return "A bot is playing your seat.";
  if (caughtUp && state.waiting && !state.awaited.includes(me.seat)) return state.waiting;
  return frame.asks ? "\u2026" : frame.status;
}

// The buttons are made again only when they change, so that none loses the focus or a tap.
// The focus then goes to the question and never to a move, so a key that is pressed twice plays nothing.
function showButtons(question, others) {
  const put = JSON.stringify([table.frame.hand, question?.id, others.map((button) => button.textContent)]);
  if (put === table.put) return;
  table.put = put;
  showChoices(table.frame, question);
  showCountdown(question?.window, table.closes);
  byId("moves").append(...others);
  fitHand();
  const isReading = document.querySelector("dialog[open], :popover-open");
  if ((question || isBetweenRounds()) && !isReading) byId("question").focus();
}

function showQuestion() {
  const { state, frame } = table;
  if (!frame) return;
  const me = ownPerson(state);
  const caughtUp = !table.queue.length;
  const question = caughtUp && connection.isLive && state.question?.id !== table.answered ? state.question : null;
  if (question && table.asked?.id !== question.id) table.asked = { id: question.id, at: performance.now() };
  showEnding(state.over && caughtUp && table.timer === null && !table.isLookingBack, state, frame);
  document.title = question ? `Your move \u2013 ${TITLE}` : TITLE;
  byId("question").textContent = question?.text ?? statusOf(me, caughtUp);
  byId("question").className = question ? "asked" : frame.scores ? "result" : "";
  byId("skip-ahead").disabled = caughtUp;
  [...byId("seats").children].forEach((button, seat) => button.classList.toggle("awaited", caughtUp && seat !== me.seat && state.awaited.includes(seat)));
  showButtons(question, question ? [] : otherButtons(me, caughtUp));
}

// How many times the pace the frame on show lasts. It is 0 if the frame waits for the person.
function beatsOf(isNew) {
  const { frame, queue, state } = table;
  if (!frame.scores) return queue.length || !state.question ? (frame.callout ? 2 : 1) : 0;
  const isLastMove = isNew && !frame.recalled && !queue.length;
  return isLastMove ? 2 : 0;
}

// Skipping stops at the end of a round, unless a Speed Play is running out.
function showNext(skipping = false, pastRounds = false) {
  clearTimeout(table.timer);
  table.timer = null;
  const pace = skipping ? 0 : Number(byId("pace").value);
  const isNew = table.queue.length > 0;
  do if (table.queue.length) showFrame(table.queue.shift(), pace);
  while (table.queue.length && !pace && (pastRounds || !table.frame.scores));
  const milliseconds = table.frame ? pace * beatsOf(isNew) : 0;
  if (milliseconds) table.timer = setTimeout(showNext, milliseconds);
  showQuestion();
}

function receive({ costs, sharing, state, frames }) {
  if (costs) showCosts(costs);
  if (sharing) showSharing(sharing);
  if (!state) return;
  const wasHeld = table.frame && isBetweenRounds();
  Object.assign(table.state, state);
  if (table.isLeaving && ownPerson(table.state).away) return location.assign("./");
  table.queue.push(...frames);
  if (state.started) byId("game").hidden = false;
  showPeople(table.state, state);
  if (state.over) send({ costs: true });
  if ("question" in state) clearTimeout(table.hurry);
  if (state.question?.window) {
    table.closes = performance.now() + 1000 * state.seconds_left;
    table.hurry = setTimeout(showNext, 1000 * (state.seconds_left - state.question.window), true, true);
  }
  const isOwnMove = table.answered && frames.length && table.queue.length === frames.length;
  if (!wasHeld && (table.timer === null || isOwnMove)) showNext();
  else showQuestion();
  if (frames.length) table.answered = null;
}

function onKey(event) {
  if (event.repeat && (event.key === "Enter" || event.key === " ")) event.preventDefault();
  if (!isShortcut(event) || byId("game").hidden) return;
  const buttons = ["#hand :enabled", "#seats [data-move]", "#moves button"].flatMap((kind) => [...document.querySelectorAll(kind)]);
  const place = buttons.indexOf(document.activeElement);
  if (event.key === "ArrowRight") buttons[(place + 1) % buttons.length]?.focus();
  if (event.key === "ArrowLeft") buttons.at(Math.max(place, 0) - 1)?.focus();
  if (event.key.toLowerCase() === "s") showNext(true);
}

function offerToLeave() {
  const me = ownPerson(table.state);
  byId("leave-to-bot").hidden = me.away || !me.may_change || !connection.isLive;
  byId("leaving").showModal();
}

// The page goes once the server has said that the bot has the seat.
function leaveToBot() {
  table.isLeaving = true;
  send({ seat: table.state.seat, away: true });
}

function sitDown(token) {
  const onFirst = (state) => {
    for (const timer of [table.timer, table.hurry]) clearTimeout(timer);
    Object.assign(table, { queue: [], frame: null, timer: null, put: null, answered: null, isLeaving: false });
    byId("ending").hidden = true;
    byId("log").replaceChildren();
    byId("rules-text").textContent = state.rules;
    for (const list of document.querySelectorAll(".setup")) list.replaceChildren(...state.setup.map((line) => element("li", line)));
    rememberTable(token, ownPerson(state).name);
  };
  board.onSeat = (seat, event) => {
    const { move } = event.currentTarget.dataset;
    if (move) answer(move, event);
    else if (event.detail < 2) showSeat(seat);
  };
  byId("replay").href = `replay/${encodeURIComponent(token)}`;
  byId("pace").value = localStorage.pace ?? byId("pace").value;
  byId("pace").onchange = () => (localStorage.pace = byId("pace").value);
  byId("skip-ahead").onclick = () => showNext(true);
  byId("open-rules").onclick = byId("lobby-rules").onclick = () => byId("rules").showModal();
  byId("open-people").onclick = () => byId("company").showModal();
  byId("leave").onclick = offerToLeave;
  byId("leave-to-bot").onclick = leaveToBot;
  byId("look-back").onclick = () => lookBack(true);
  byId("begin").onclick = () => send({ start: true });
  document.addEventListener("keydown", onKey);
  new ResizeObserver(fitHand).observe(byId("mine"));
  connect(token, { onFirst, onMessage: receive, onLost: showQuestion });
}
