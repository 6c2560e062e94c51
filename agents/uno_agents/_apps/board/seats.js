// What one seat shows: its face, its name, its cards, and a mark for each other fact about it.
const HATS = 3;
const HUES_APART = 137; // Degrees, so that seats which are near each other differ most.

function showFace(box, { face }, number) {
  if (box.dataset.face === face) return;
  box.dataset.face = face;
  box.innerHTML = drawingMarkup(face === "person" ? `face-person-${number % HATS}` : `face-${face}`);
  box.style.color = `hsl(${210 + number * HUES_APART} 65% 42%)`;
}

const fingersOf = (frame) => (frame.picking ? [] : frame.arrows);

// Each fact has its `words`. One with a `mark` is also drawn on the seat, with any `figure` beside the mark.
function factsOf(frame, number) {
  const { count, team, signal, score, face } = frame.seats[number];
  const fingers = fingersOf(frame).filter(([, end, sealed]) => end === number && !sealed).length;
  const ownFinger = fingersOf(frame).find(([start]) => start === number);
  const isPartner = team && number !== frame.viewer && team === frame.seats[frame.viewer]?.team;
  const facts = [
    { words: counted(count, "card") },
    face === "bot" && { words: "played by a bot" },
    team && { words: `${team} team` },
    isPartner && { words: "your partner", mark: "partner" },
    signal && { words: `signals ${signal}`, mark: signal },
    frame.link.includes(number) && { words: "linked", mark: "linked" },
    fingers && { words: `pointed at by ${counted(fingers, "finger")}`, mark: "fingers", figure: fingers },
    ownFinger && { words: `points at ${ownFinger[1] === frame.viewer ? "you" : frame.seats[ownFinger[1]].name}` },
    score !== undefined && { words: counted(score, "point"), mark: "score", figure: score },
  ];
  return facts.filter(Boolean);
}

function describeSeat(frame, number) {
  const { known } = frame.seats[number];
  const facts = factsOf(frame, number).map(({ words }) => words);
  const holding = known.length ? ` Known to hold ${known.map(cardName).join(", ")}.` : "";
  return `${facts.join(", ")}.${holding}`;
}

function markElement({ words, mark, figure }) {
  const drawn = element("span", "", { className: `mark ${mark}`, title: words, innerHTML: drawingMarkup(`mark-${mark}`) });
  drawn.append(figure ?? "");
  return drawn;
}

function seatButton(onclick) {
  const button = element("button", "", { className: "seat", onclick });
  button.append(element("b"), ...["count", "face", "marks", "cards"].map((className) => element("span", "", { className })));
  return button;
}

// Its cards are left for later, as their room is known only once this has been laid out.
function fillSeat(button, frame, number) {
  const seat = frame.seats[number];
  const [name, count, face, marks] = button.children;
  name.textContent = seat.name;
  count.textContent = seat.count;
  showFace(face, seat, number);
  marks.replaceChildren(...factsOf(frame, number).filter(({ mark }) => mark).map(markElement));
  button.ariaLabel = `${seat.name}: ${describeSeat(frame, number)}`;
  button.dataset.team = seat.team ?? "";
  button.classList.toggle("lit", seat.lit);
  button.classList.toggle("last-card", seat.count === 1);
}

function showSeat(number) {
  const seat = board.frame.seats[number];
  byId("seat-name").textContent = seat.name;
  byId("seat-facts").textContent = describeSeat(board.frame, number);
  byId("seat-cards").innerHTML = seat.known.map((card) => cardMarkup(card)).join("");
  byId("about-seat").showModal();
}
