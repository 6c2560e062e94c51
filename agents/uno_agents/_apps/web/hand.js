// The ways to answer a question: the cards in the hand, the buttons under it, the seats and the piles.
const [SMALLEST_CARD, SMALL_CARD, LARGEST_CARD, HAND_GAP] = [24, 44, 76, 4];

function choose(button, move) {
  button.dataset.move = move;
  button.onclick = (event) => answer(move, event);
  return button;
}

// Copies of a card are one button.
function cardButton(card, hand, question) {
  const copies = hand.filter((own) => own === card).length;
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

// The pile that a draw would come from can be pressed too. The keyboard has the button.
function offerPile(frame, mayDraw) {
  const source = frame.mini.length ? "mini" : "deck";
  for (const pile of ["deck", "mini"]) {
    const isOpen = mayDraw && pile === source;
    byId(pile).classList.toggle("open", isOpen);
    byId(pile).onclick = isOpen ? (event) => answer("draw", event) : null;
  }
}

function offerSeats(moves) {
  [...byId("seats").children].forEach((button, seat) => {
    if (moves.includes(`seat:${seat}`)) button.dataset.move = `seat:${seat}`;
    else delete button.dataset.move;
  });
}

function showCountdown(seconds, closes) {
  byId("countdown").hidden = !seconds;
  if (!seconds) return;
  const left = Math.max(closes - performance.now(), 0);
  byId("countdown").animate({ scale: [`${Math.min(left / 1000 / seconds, 1)} 1`, "0 1"] }, { duration: left, fill: "forwards" });
}

function showChoices(frame, question) {
  const moves = Object.keys(question?.moves ?? {});
  const others = moves.filter((move) => !frame.hand.includes(move) && !move.startsWith("seat:"));
  const isLast = (move) => move === (others.includes("challenge") ? "challenge" : "pass");
  byId("moves").replaceChildren(...others.sort((one, other) => isLast(one) - isLast(other)).map((move) => moveButton(move, question.moves[move])));
  if (moves.some((move) => move.startsWith("seat:"))) byId("moves").append(element("p", "Press one of the outlined players at the table."));
  byId("hand").replaceChildren(...[...new Set(frame.hand)].map((card) => cardButton(card, frame.hand, question)));
  byId("hand").classList.toggle("asked", Boolean(question) && !others.some((move) => move.startsWith("color:")));
  byId("effects").replaceChildren(...(question?.effects ?? []).map((line) => element("li", line)));
  offerSeats(moves);
  offerPile(frame, moves.includes("draw"));
}
