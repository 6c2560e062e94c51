// Draws a frame: the seats round the table, the piles, and the cards that move between them.
const MOST_ARROWS = 5; // Of more, only the viewer's are drawn. The seats still count the fingers at them.
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const board = { frame: null, onSeat: showSeat, latest: [] };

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

function drawSeats(frame, centreOf) {
  if (!byId("seats").children.length) {
    byId("seats").append(...frame.seats.map((_, number) => seatButton((event) => board.onSeat(number, event))));
  }
  const buttons = [...byId("seats").children];
  buttons.forEach((button, number) => {
    const [x, y] = centreOf(number);
    Object.assign(button.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    fillSeat(button, frame, number);
  });
  frame.seats.forEach(({ known, count }, number) => spread(buttons[number].lastChild, known, count - known.length));
}

// A line runs from the inner edge of one seat to that of another, and bends towards the middle.
function drawLines({ arrows, link, viewer }, centreOf, across, down) {
  const { clientWidth: width, clientHeight: height } = byId("board");
  const within = (value, margin) => Math.min(Math.max(value, margin), 1 - margin);
  const line = (start, end, kind) => {
    const [[x1, y1], [x2, y2]] = [start, end].map(centreOf).map(([x, y]) => [width * within(x, across), height * within(y, down)]);
    return `<path class="${kind}" d="M${x1} ${y1}Q${(x1 + x2 + width) / 4} ${(y1 + y2 + height) / 4} ${x2} ${y2}"/>`;
  };
  const drawn = arrows.length > MOST_ARROWS ? arrows.filter(([start, end]) => start === viewer || end === viewer) : arrows;
  const fingers = drawn.map(([start, end, sealed]) => line(start, end, sealed ? "sealed" : ""));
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

const lineOf = (name, [text, isOwn]) => element(name, text, { className: isOwn ? "own" : "" });

// Whole sentences make way until the rest fit: the last first, and the viewer's own only after all the others.
function showLatest(lines) {
  board.latest = lines;
  const text = element("p");
  const sentences = lines.map((line) => lineOf("span", line));
  text.append(...sentences);
  byId("latest").replaceChildren(text);
  const isOwn = (sentence) => sentence.className === "own";
  const byWorth = sentences.toSorted((one, other) => isOwn(other) - isOwn(one));
  while (byWorth.length > 1 && text.scrollHeight > byId("latest").clientHeight + 1) {
    byWorth.pop().remove();
    text.className = "shortened";
  }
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
new ResizeObserver(() => showLatest(board.latest)).observe(byId("latest"));
