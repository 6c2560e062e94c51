// The screen at the end of a game: who won, every last hand, the costliest moves, and the way to a rematch.
const CONFETTI = 28;
const VERDICTS = { won: "Well played!", lost: "Not this time", neither: "The game is over" };
const rematch = { isWanted: false };

function faceOf(seats, number) {
  const face = element("span", "", { className: "face" });
  showFace(face, seats[number], number);
  return face;
}

function standingRow({ seat, hand, total }, seats, viewer) {
  const row = element("li", "", { className: seat === viewer ? "own" : "" });
  const label = element("p");
  label.append(element("b", seats[seat].name), element("small", [hand.length ? counted(hand.length, "card") : "Out", total].filter(Boolean).join(", ")));
  const cards = element("span", "", { className: "last-hand", role: "img", ariaLabel: hand.map(cardName).join(", ") || "No cards" });
  cards.innerHTML = hand.map((card) => cardMarkup(card, "small")).join("");
  row.dataset.team = seats[seat].team ?? "";
  row.append(faceOf(seats, seat), label, cards);
  return row;
}

function confetto(number) {
  const color = Object.keys(SHAPES)[number % 4];
  const piece = element("span", "", { className: color, innerHTML: drawingMarkup(`mark-${color}`) });
  Object.assign(piece.style, {
    left: `${(100 * (number + Math.random())) / CONFETTI}%`,
    top: `${90 * Math.random()}%`,
    rotate: `${360 * Math.random()}deg`,
    animationDuration: `${1 + 1.5 * Math.random()}s`,
  });
  return piece;
}

function fillEnding({ outcome, headline, remark, winners, standings }, { seats, viewer }) {
  byId("ending").className = outcome;
  byId("confetti").replaceChildren(...Array.from({ length: outcome === "won" ? CONFETTI : 0 }, (_, number) => confetto(number)));
  byId("winners").replaceChildren(...winners.map((seat) => faceOf(seats, seat)));
  byId("verdict").textContent = VERDICTS[outcome];
  byId("headline").textContent = headline;
  byId("remark").textContent = remark;
  byId("standings").replaceChildren(...standings.map((standing) => standingRow(standing, seats, viewer)));
  byId("costliest").hidden = viewer < 0;
}

// The host asks for the next table. Everyone is then sent their own token for it.
function showRematch(token, isHost) {
  const goThere = () => (location.hash = `seat=${token}`);
  const ask = () => {
    rematch.isWanted = true;
    send({ rematch: true });
  };
  if (token && rematch.isWanted) goThere();
  byId("rematch").textContent = token ? "Join the rematch" : "Rematch";
  byId("rematch").disabled = !token && !isHost;
  byId("rematch").onclick = token ? goThere : ask;
  byId("rematch-note").textContent = token || isHost ? "" : "The host can start a rematch, and you can then join it here.";
}

function showEnding(isShown, state, frame) {
  const wasShown = !byId("ending").hidden;
  byId("ending").hidden = !isShown;
  byId("game").hidden = isShown;
  if (!isShown) return;
  showRematch(state.rematch, ownPerson(state).host);
  if (wasShown) return;
  fillEnding(state.ending, frame);
  byId("headline").focus();
}

function showCosts(costs) {
  const rows = costs.map((text, place) => {
    const row = element("li", `${text} `);
    row.append(element("a", "See it", { href: `${byId("replay").href}#costliest-${place + 1}`, target: "_blank", rel: "noopener" }));
    return row;
  });
  byId("costs").replaceChildren(...(rows.length ? rows : [element("li", "None of your moves was clearly worse than another.")]));
}
