// Draws a frame: the seats round the table, the piles, and the cards that move between them.
const byId = (id) => document.getElementById(id);
const SHAPES = { red: "\u25cf", yellow: "\u25b2", green: "\u25a0", blue: "\u25c6" };
const [CARD_WIDTH, CARD_HEIGHT, CARD_GAP, SMALLEST_ROOMY_SEAT] = [60, 90, 6, 130];
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const board = { frame: null, onSeat: showSeat };

function element(name, text = "", properties = {}) {
  return Object.assign(document.createElement(name), { textContent: text }, properties);
}

const cardName = (card) => byId(`small-${card}`).dataset.name;
const cardMarkup = (card, size = "large") => `<svg viewBox="0 0 60 90"><use href="#${card ? `${size}-${card}` : "small-back"}"/></svg>`;

// The number of columns at which cards can be largest in a box.
function bestColumns(count, width, height) {
  const scaleWith = (columns) => Math.min(width / columns / (CARD_WIDTH + CARD_GAP), height / Math.ceil(count / columns) / (CARD_HEIGHT + CARD_GAP));
  let columns = 1;
  for (let more = 2; more <= count; more++) if (scaleWith(more) >= scaleWith(columns)) columns = more;
  return columns;
}

function spread(box, cards) {
  const columns = bestColumns(cards.length, box.clientWidth, box.clientHeight);
  const [across, down] = [CARD_WIDTH + CARD_GAP, CARD_HEIGHT + CARD_GAP];
  const placed = cards.map((card, place) => `<use href="#small-${card ?? "back"}" x="${(place % columns) * across}" y="${Math.floor(place / columns) * down}"/>`);
  box.innerHTML = cards.length ? `<svg viewBox="0 0 ${columns * across - CARD_GAP} ${Math.ceil(cards.length / columns) * down}">${placed.join("")}</svg>` : "";
}

// As shares of the board: the size of a seat, and the centre of each, clockwise from the middle of the bottom.
function ring(players) {
  const side = players < 4 ? 0 : Math.ceil(players / 4) - 1 || 1;
  const rest = players - 2 * side;
  const bottom = rest < 5 ? 1 : rest < 9 ? 3 : 5;
  const [across, down] = [1 / Math.max(side ? 4 : 2.5, bottom, rest - bottom), 1 / Math.max(4, side + 2)];
  const evenly = (count, step) => Array.from({ length: count }, (_, place) => (place - (count - 1) / 2) * step);
  const [row, column] = [(count) => evenly(count, Math.min(1 / count, 1.3 * across)), evenly(side, down)];
  const [x, y] = [(1 - across) / 2, (1 - down) / 2];
  const places = [
    ...row(bottom).map((own) => [-own, y]),
    ...column.map((own) => [-x, -own]),
    ...row(rest - bottom).map((own) => [own, -y]),
    ...column.map((own) => [x, own]),
  ];
  const centres = places.map((_, place) => places[(place + (bottom - 1) / 2) % players].map((offset) => offset + 0.5));
  return { across, down, centres };
}

function factsOf({ count, tags, known }) {
  const holding = known.length ? `Known to hold ${known.map(cardName).join(", ")}.` : "";
  return `${[`${count} card${count === 1 ? "" : "s"}`, ...tags].join(", ")}. ${holding}`;
}

function showSeat(number) {
  const seat = board.frame.seats[number];
  byId("seat-name").textContent = seat.name;
  byId("seat-facts").textContent = factsOf(seat);
  byId("seat-cards").innerHTML = seat.known.map((card) => cardMarkup(card)).join("");
  byId("about-seat").showModal();
}

function seatButton(number) {
  const button = element("button", "", { className: "seat", onclick: (event) => board.onSeat(number, event) });
  button.append(element("b"), element("span", "", { className: "count" }), element("small"), element("span", "", { className: "cards" }));
  return button;
}

function drawSeats({ seats }, centreOf) {
  const buttons = byId("seats").children;
  if (!buttons.length) byId("seats").append(...seats.map((_, number) => seatButton(number)));
  seats.forEach((seat, number) => {
    const [button, [x, y]] = [buttons[number], centreOf(number)];
    [seat.name, seat.count, seat.tags.join(", ")].forEach((text, place) => (button.children[place].textContent = text));
    Object.assign(button.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    button.setAttribute("aria-label", `${seat.name}: ${factsOf(seat)}`);
    for (const [name, holds] of [["lit", seat.lit], ["linked", board.frame.link.includes(number)], ["last-card", seat.count === 1]]) {
      button.classList.toggle(name, holds);
    }
  });
  // In a small seat, the cards that are known take all the room.
  const isRoomy = buttons[0].clientWidth >= SMALLEST_ROOMY_SEAT;
  seats.forEach(({ known, count }, number) => {
    spread(buttons[number].lastChild, [...known, ...Array(known.length && !isRoomy ? 0 : count - known.length).fill(null)]);
  });
}

// A line runs from the inner edge of one seat to that of another, and bends towards the middle.
function drawLines({ arrows, link }, centreOf, across, down) {
  const { clientWidth: width, clientHeight: height } = byId("board");
  const within = (value, margin) => Math.min(Math.max(value, margin), 1 - margin);
  const line = (start, end, kind) => {
    const [[x1, y1], [x2, y2]] = [start, end].map(centreOf).map(([x, y]) => [width * within(x, across), height * within(y, down)]);
    return `<path class="${kind}" d="M${x1} ${y1}Q${(x1 + x2 + width) / 4} ${(y1 + y2 + height) / 4} ${x2} ${y2}"/>`;
  };
  const fingers = arrows.map(([start, end, sealed]) => line(start, end, sealed ? "sealed" : ""));
  byId("arrows").innerHTML = (link.length ? line(...link, "link") : "") + fingers.join("");
}

function drawBoard(frame) {
  board.frame = frame;
  const players = frame.seats.length;
  const { across, down, centres } = ring(players);
  const centreOf = (seat) => centres[(seat - Math.max(frame.viewer, 0) + players) % players];
  byId("board").style.setProperty("--across", `${100 * across}%`);
  byId("board").style.setProperty("--down", `${100 * down}%`);
  byId("callout").textContent = frame.callout;
  byId("deck").innerHTML = frame.deck ? cardMarkup(null) : "";
  byId("deck-size").textContent = `${frame.deck} left`;
  byId("top").innerHTML = cardMarkup(frame.top);
  byId("top").setAttribute("aria-label", frame.summary);
  Object.assign(byId("color"), { className: frame.color, textContent: frame.color ? `${SHAPES[frame.color]} ${frame.color}` : "" });
  byId("mini-size").textContent = frame.mini.length ? "mini-pile" : "";
  byId("direction").textContent = frame.clockwise ? "\u21bb clockwise" : "\u21ba anticlockwise";
  spread(byId("mini"), frame.mini);
  drawSeats(frame, centreOf);
  drawLines(frame, centreOf, across, down);
}

function showLatest(lines) {
  const text = element("p");
  text.append(...lines.map((line) => element("span", `${line} `)));
  byId("latest").replaceChildren(text);
}

// Every card flies at the size of the top card, from a smaller one at its start. The old top card stays until it lands.
function fly([start, end, card], oldTop, timing) {
  const placeOf = (place) => (place === board.frame.viewer ? byId("hand") : byId("seats").children[place] ?? byId(place));
  const [from, to, top] = [start, end, "top"].map((place) => placeOf(place).getBoundingClientRect());
  const at = (box, scale) => ({ translate: `${box.x + (box.width - top.width) / 2}px ${box.y + (box.height - top.height) / 2}px`, scale });
  const flying = element("div", "", { className: "flying", innerHTML: cardMarkup(card) });
  Object.assign(flying.style, { left: 0, top: 0, opacity: 0 });
  Object.assign(flying.firstChild.style, { width: `${top.width}px`, height: `${top.height}px` });
  document.body.append(flying);
  const path = [at(from, 0.5), at(to, end === "top" ? 1 : 0.4)].map((point) => ({ ...point, opacity: 1 }));
  flying.animate(path, { ...timing, easing: "ease-in-out" }).finished.then(() => flying.remove());
  if (end !== "top") return;
  byId("top").insertAdjacentHTML("afterbegin", cardMarkup(oldTop));
  const [under, laid] = byId("top").children;
  laid.animate({ opacity: [0, 0] }, timing.delay + timing.duration).finished.then(() => under.remove());
}

// With no time given, or where the system asks for less motion, cards are simply in their new places.
function showBoard(frame, milliseconds = 0) {
  const oldTop = board.frame?.top;
  for (const animation of document.getAnimations()) if (animation.effect.target.matches(".flying")) animation.finish();
  drawBoard(frame);
  if (!milliseconds || stillness.matches) return;
  const step = milliseconds / 2 / frame.flights.length;
  frame.flights.forEach((flight, place) => fly(flight, oldTop, { duration: milliseconds / 2, delay: place * step }));
}

// Keys belong to a menu, a field or a dialog while it is in use, and Space and Enter to whatever they would press.
function isShortcut({ key, target, altKey, ctrlKey, metaKey }) {
  const owners = `select, input:not([type=range])${key === " " || key === "Enter" ? ", button, summary, a" : ""}`;
  return !(altKey || ctrlKey || metaKey || target.closest(owners) || document.querySelector("dialog[open]"));
}

new ResizeObserver(() => board.frame && drawBoard(board.frame)).observe(byId("board"));
