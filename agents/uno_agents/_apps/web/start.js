// The start page. With a seat's token in the address, it goes straight to the table.
const given = new URLSearchParams(location.hash.slice(1));
const BLANK_PARTS = ["draw", "who", "skip", "reverse"];
const LEVEL_FACES = ["koala", "fox", "owl"];
addEventListener("hashchange", () => location.reload());

// A list's values are JSON.
function offer(id, labelled, chosen) {
  byId(id).replaceChildren(...labelled.map(([label, value]) => new Option(label, JSON.stringify(value), false, value === chosen)));
}

function valueOf(id) {
  const field = byId(id);
  return field.type === "checkbox" ? field.checked : field.type === "number" ? Number(field.value) : JSON.parse(field.value);
}

function fill(values) {
  for (const [id, value] of Object.entries(values)) {
    const field = byId(id);
    if (field.type === "checkbox") field.checked = value;
    else field.value = JSON.stringify(value);
  }
}

const valuesOf = (ids) => Object.fromEntries(ids.map((id) => [id, valueOf(id)]));
const nameFields = () => [...byId("names").querySelectorAll("input")];

function fitNames(people, watching) {
  const fields = byId("names");
  while (fields.children.length > people) fields.lastChild.remove();
  while (fields.children.length < people) fields.appendChild(element("label")).append(element("span"), element("input", "", { placeholder: "optional" }));
  [...fields.children].forEach((label, place) => (label.firstChild.textContent = place || watching ? `Name of person ${place + 1}` : "Your name"));
}

const teamsFit = (teams, players) => teams < players && players % teams === 0;

// The teams that were chosen stay chosen, even while the seats do not fit them.
function offerTeams(chosen) {
  const players = valueOf("players");
  const counts = [2, 3, 4, 5, 6, 7, 8].filter((count) => teamsFit(count, players) || count === chosen);
  const labelOf = (count) => (teamsFit(count, players) ? `${count} teams of ${players / count}` : `${count} teams`);
  offer("teams", [["None", null], ...counts.map((count) => [labelOf(count), count])], chosen);
}

function checkTeams() {
  const { teams, players } = valuesOf(["teams", "players"]);
  const isWrong = teams && players && !teamsFit(teams, players);
  const problem = isWrong ? `${counted(players, "seat")} cannot form ${teams} equal teams of two or more. Change the seats or the teams.` : "";
  byId("teams").setCustomValidity(problem);
  byId("teams-problem").textContent = problem;
}

function fitForm() {
  const { edition, players, watching } = valuesOf(["edition", "players", "watching"]);
  const people = Math.min(Math.max(valueOf("people"), 1), choices.editions[edition].most);
  const [bots, guests] = [Math.max(players - people, 0), watching ? people : people - 1];
  byId("players").max = choices.editions[edition].most;
  byId("people").max = players;
  byId("seating").textContent = `Bots fill ${bots} of the seats.${guests ? " You will get a link to send to each person." : ""}`;
  byId("deal").textContent = guests ? "Make the table" : "Deal";
  byId("own-blank").hidden = byId("own-blank").disabled = valueOf("blank_rule") !== "own"; // What is disabled is not checked.
  checkTeams();
  fitNames(people, watching);
}

function readSetup() {
  const house = valuesOf(Object.keys(choices.house));
  return {
    ...valuesOf(["edition", "players", "watching", "match"]),
    against: byId("start").elements.against.value,
    house: { ...house, blank_rule: house.blank_rule === "own" ? valuesOf(BLANK_PARTS) : house.blank_rule },
    names: nameFields().map((field) => field.value),
  };
}

function fillSetup({ edition, players, against, match, house, names = [""], watching = false }) {
  const { teams, blank_rule: blank, ...otherRules } = house;
  const isOwn = blank instanceof Object;
  fill({ edition, players, match, watching, people: names.length, ...otherRules });
  fill(isOwn ? { blank_rule: "own", ...blank } : { blank_rule: blank });
  byId("start").elements.against.value = against;
  byId("house").parentElement.open = Object.values(house).some(Boolean);
  offerTeams(teams);
  fitForm();
  nameFields().forEach((field, place) => (field.value = names[place]));
}

// The last setup is suggested again, unless the server has since been started with other choices.
function suggestedSetup() {
  const last = JSON.parse(localStorage.lastDeal ?? "null");
  return last?.choices === JSON.stringify(choices) ? last.setup : choices;
}

async function deal(event) {
  event.preventDefault();
  const setup = readSetup();
  byId("deal").disabled = true;
  const body = JSON.stringify({ ...setup, key: sessionStorage.start });
  const response = await fetch("tables", { method: "POST", body }).catch(() => null);
  if (response?.ok) {
    localStorage.lastDeal = JSON.stringify({ choices: JSON.stringify(choices), setup });
    location.hash = `seat=${(await response.json()).token}`;
    return;
  }
  byId("deal").disabled = false;
  notify(response ? await response.text() : "The server does not answer. Is it still running?");
}

function levelLabel([agent, level, style], place) {
  const label = element("label");
  const face = element("span", "", { className: "face", innerHTML: drawingMarkup(`face-${LEVEL_FACES[place] ?? "bot"}`) });
  label.append(element("input", "", { type: "radio", name: "against", value: agent }), face, element("b", level), element("small", style));
  return label;
}

function showStart() {
  if (given.has("start")) sessionStorage.start = given.get("start");
  offer("edition", Object.entries(choices.editions).map(([name, { title }]) => [title, name]));
  for (const [id, labels] of [["match", choices.lengths], ["stacking", choices.stacking], ["blank_rule", choices.blanks]]) {
    offer(id, labels.map(([value, label]) => [label, value]));
  }
  offer("who", [["The next player", "next"], ["A player that you pick", "chosen"], ["Everyone else", "others"]]);
  byId("levels").append(...choices.opponents.map(levelLabel));
  for (const [id, label] of Object.entries(choices.checkboxes)) {
    byId("house").appendChild(element("label")).append(element("input", "", { id, type: "checkbox" }), ` ${label}`);
  }
  for (const { token, name } of rememberedTables()) {
    byId("tables").appendChild(element("li")).append(element("a", `Back to table ${parseInt(token)}, as ${name}`, { href: `#seat=${token}` }));
  }
  fillSetup(suggestedSetup());
  byId("edition").oninput = () => fill({ players: Math.min(valueOf("players"), choices.editions[valueOf("edition")].most) });
  byId("start").oninput = (event) => {
    if (event.target !== byId("teams")) offerTeams(valueOf("teams"));
    fitForm();
  };
  // The browser can point at a wrong field only if that is in view.
  byId("house").addEventListener("invalid", () => (byId("house").parentElement.open = true), true);
  byId("start").onsubmit = deal;
  byId("start").hidden = false;
}

if (given.has("seat")) sitDown(given.get("seat"));
else showStart();
