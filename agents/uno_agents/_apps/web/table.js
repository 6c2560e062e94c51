// The table. Frames wait in a queue and are shown at the chosen pace, and a question is put only after the last.
const [LOG_LINES, SMALLEST_CARD, SMALL_CARD, LARGEST_CARD, HAND_GAP, LONGEST_FLIGHT] = [200, 24, 44, 76, 4, 800];
const table = { state: {}, queue: [], frame: null, timer: null, hurry: null, put: null, asked: null, answered: null };

// A round's last position stays until the person asks for the next.
const isBetweenRounds = () => Boolean(table.frame.scores && table.queue.length);

function showFrame(frame, milliseconds) {
  table.frame = frame;
  showBoard(frame, Math.min(milliseconds, LONGEST_FLIGHT));
  const log = byId("log");
  log.append(...frame.lines.map((line) => element("li", line)));
  while (log.children.length > LOG_LINES) log.firstChild.remove();
  showLatest([...log.children].slice(-Math.min(frame.lines.length, 4) || -1).map((line) => line.textContent));
  byId("scores").replaceChildren(...(frame.scores ?? []).map((line) => element("li", line)));
  byId("scores").hidden = !frame.scores?.length;
}

function answer(move, event) {
  if (event.detail > 1) return; // The second click of two would land on the next question.
  send({ question: table.asked.id, move, seconds: (performance.now() - table.asked.at) / 1000 });
  table.answered = table.asked.id;
  showQuestion();
}

function choose(button, move) {
  button.dataset.move = move;
  button.onclick = (event) => answer(move, event);
  return button;
}

// Copies of a card are one button.
function cardButton(card, question) {
  const copies = table.frame.hand.filter((own) => own === card).length;
  const button = element("button", "", { innerHTML: cardMarkup(card), disabled: !question?.moves[card] });
  button.ariaLabel = cardName(card) + (copies > 1 ? `, ${copies} copies` : "");
  if (copies > 1) button.append(element("span", `\u00d7${copies}`));
  return button.disabled ? button : choose(button, card);
}

function moveButton(move, label) {
  const color = move.split("color:")[1];
  return choose(element("button", color ? `${SHAPES[color]} ${label}` : label, { className: color ?? "" }), move);
}

// Cards shrink until all fit. If they are still too many, the hand scrolls, and those that can be played come first and fit.
function fitHand() {
  const hand = byId("hand");
  const [width, height] = [hand.clientWidth - 4 + HAND_GAP, hand.clientHeight - 6 + HAND_GAP];
  const fits = (count, card) => Math.floor(width / (card + HAND_GAP)) * Math.floor(height / ((card * CARD_HEIGHT) / CARD_WIDTH + HAND_GAP)) >= count;
  let card = LARGEST_CARD;
  while (card > SMALL_CARD && !fits(hand.children.length, card)) card--;
  while (card > SMALLEST_CARD && !fits(hand.querySelectorAll(":enabled").length, card)) card--;
  hand.style.setProperty("--card", `${card}px`);
  hand.classList.toggle("crowded", !fits(hand.children.length, card));
  hand.scrollTop = 0;
}

// With no question to answer, these are the ways for the game to go on.
function otherButtons(me, caughtUp) {
  const { people, awaited, over } = table.state;
  if (!connection.isLive) return [];
  if (isBetweenRounds()) return [element("button", "Next round", { onclick: (event) => event.detail > 1 || showNext() })];
  if (me.away && !over) return [handOverButton("Take my seat back", me.seat, false)];
  const late = people.find(({ seat, here, may_change }) => seat !== me.seat && may_change && awaited.includes(seat) && (!here || !me.host));
  return caughtUp && late ? [element("button", `Go on without ${late.name}\u2026`, { onclick: () => byId("company").showModal() })] : [];
}

function showChoices(question) {
  const moves = Object.keys(question?.moves ?? {});
  const others = moves.filter((move) => !table.frame.hand.includes(move) && !move.startsWith("seat:"));
  const isLast = (move) => move === (others.includes("challenge") ? "challenge" : "pass");
  byId("moves").replaceChildren(...others.sort((one, other) => isLast(one) - isLast(other)).map((move) => moveButton(move, question.moves[move])));
  if (moves.some((move) => move.startsWith("seat:"))) byId("moves").append(element("p", "Press one of the outlined players at the table."));
  byId("hand").replaceChildren(...[...new Set(table.frame.hand)].map((card) => cardButton(card, question)));
  byId("hand").classList.toggle("asked", Boolean(question) && !others.some((move) => move.startsWith("color:")));
  byId("effects").replaceChildren(...(question?.effects ?? []).map((line) => element("li", line)));
  [...byId("seats").children].forEach((button, seat) => {
    if (moves.includes(`seat:${seat}`)) button.dataset.move = `seat:${seat}`;
    else delete button.dataset.move;
  });
  byId("countdown").hidden = !question?.window;
  if (question?.window) {
    const left = Math.max(table.closes - performance.now(), 0);
    byId("countdown").animate({ scale: [`${Math.min(left / 1000 / question.window, 1)} 1`, "0 1"] }, { duration: left, fill: "forwards" });
  }
}

// The buttons are made again only when they change, so that none loses the focus or a tap.
// The focus then goes to the question and never to a move, so a key that is pressed twice plays nothing.
function showQuestion() {
  const { state, frame } = table;
  if (!frame) return;
  const [caughtUp, me] = [!table.queue.length, state.people.find(({ seat }) => seat === state.seat)];
  const question = caughtUp && connection.isLive && state.question?.id !== table.answered ? state.question : null;
  const waiting = caughtUp && !state.awaited.includes(me.seat) && state.waiting;
  const absence = me.away && !frame.scores && "A bot is playing your seat.";
  byId("question").textContent = question?.text ?? (absence || waiting || (frame.asks ? "\u2026" : frame.status));
  byId("skip-ahead").disabled = caughtUp;
  byId("afterwards").hidden = !(caughtUp && state.over);
  [...byId("seats").children].forEach((button, seat) => button.classList.toggle("awaited", caughtUp && seat !== me.seat && state.awaited.includes(seat)));
  if (question && table.asked?.id !== question.id) table.asked = { id: question.id, at: performance.now() };
  const buttons = question ? [] : otherButtons(me, caughtUp);
  const put = JSON.stringify([frame.hand, question?.id, buttons.map((button) => button.textContent)]);
  if (put === table.put) return;
  table.put = put;
  showChoices(question);
  byId("moves").append(...buttons);
  fitHand();
  if ((question || isBetweenRounds()) && !document.activeElement.closest("select, dialog, #side")) byId("question").focus();
}

// Skipping stops at the end of a round, unless a Speed Play is running out.
function showNext(skipping = false, pastRounds = false) {
  clearTimeout(table.timer);
  table.timer = null;
  const pace = skipping ? 0 : Number(byId("pace").value);
  do if (table.queue.length) showFrame(table.queue.shift(), pace);
  while (table.queue.length && !pace && (pastRounds || !table.frame.scores));
  if (table.frame && pace && !table.frame.scores && (table.queue.length || !table.state.question)) {
    table.timer = setTimeout(showNext, (table.frame.callout ? 2 : 1) * pace);
  }
  showQuestion();
}

function showCosts(costs) {
  const rows = costs.map((text, place) => {
    const row = element("li", `${text} `);
    row.append(element("a", "See it", { href: `${byId("replay").href}#costliest-${place + 1}`, target: "_blank", rel: "noopener" }));
    return row;
  });
  byId("costs").replaceChildren(...(rows.length ? rows : [element("li", "None of your moves was clearly worse than another.")]));
}

function receive({ costs, state, frames }) {
  if (costs) showCosts(costs);
  if (!state) return;
  const wasHeld = table.frame && isBetweenRounds();
  Object.assign(table.state, state);
  table.queue.push(...frames);
  byId("game").hidden = !table.state.started;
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
  if (!isShortcut(event) || !table.frame) return;
  const buttons = ["#hand :enabled", "#seats [data-move]", "#moves button"].flatMap((kind) => [...document.querySelectorAll(kind)]);
  const place = buttons.indexOf(document.activeElement);
  if (event.key === "ArrowRight") buttons[(place + 1) % buttons.length]?.focus();
  if (event.key === "ArrowLeft") buttons.at(Math.max(place, 0) - 1)?.focus();
  if (event.key.toLowerCase() === "s") showNext(true);
}

function sitDown(token) {
  const onFirst = ({ people, seat, rules }) => {
    for (const timer of [table.timer, table.hurry]) clearTimeout(timer);
    Object.assign(table, { queue: [], frame: null, timer: null, put: null, answered: null });
    byId("log").replaceChildren();
    byId("rules-text").textContent = rules;
    byId("costliest").hidden = seat < 0;
    rememberTable(token, people.find((person) => person.seat === seat).name);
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
  byId("open-rules").onclick = () => byId("rules").showModal();
  byId("open-people").onclick = () => byId("company").showModal();
  byId("begin").onclick = () => send({ start: true });
  document.addEventListener("keydown", onKey);
  new ResizeObserver(fitHand).observe(byId("mine"));
  connect(token, { onFirst, onMessage: receive, onLost: showQuestion });
}
