// The start page. With a seat's token in the address, it goes straight to the table.
const given = new URLSearchParams(location.hash.slice(1));
const BLANK_PARTS = ["draw", "who", "skip", "reverse"];
addEventListener("hashchange", () => location.reload());

// A list's values are JSON, and a choice that is no longer offered falls back to the first.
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

function fitNames(people, watching) {
  const fields = byId("names");
  while (fields.children.length > people) fields.lastChild.remove();
  while (fields.children.length < people) fields.appendChild(element("label")).append(element("span"), element("input", "", { placeholder: "optional" }));
  [...fields.children].forEach((label, place) => (label.firstChild.textContent = place || watching ? `Name of person ${place + 1}` : "Your name"));
}

function fitForm(teams) {
  const { edition, players, watching } = valuesOf(["edition", "players", "watching"]);
  const people = Math.min(Math.max(valueOf("people"), 1), choices.editions[edition].most);
  const [bots, guests] = [Math.max(players - people, 0), watching ? people : people - 1];
  byId("players").max = choices.editions[edition].most;
  byId("people").max = players;
  byId("seating").textContent = `Bots fill ${bots} of the seats.${guests ? " You will get a link to send to each person." : ""}`;
  byId("deal").textContent = guests ? "Make the table" : "Deal";
  byId("own-blank").hidden = valueOf("blank_rule") !== "own";
  const possible = [2, 3, 4, 5, 6, 7, 8].filter((count) => count < players && players % count === 0);
  offer("teams", [["None", null], ...possible.map((count) => [`${count} teams of ${players / count}`, count])], teams);
  fitNames(people, watching);
}

async function deal(event) {
  event.preventDefault();
  const house = valuesOf(Object.keys(choices.house));
  const wanted = {
    ...valuesOf(["edition", "players", "against", "watching"]),
    match: valueOf("length"),
    house: { ...house, blank_rule: house.blank_rule === "own" ? valuesOf(BLANK_PARTS) : house.blank_rule },
    names: [...byId("names").querySelectorAll("input")].map((field) => field.value),
    key: sessionStorage.start,
  };
  byId("deal").disabled = true;
  const response = await fetch("tables", { method: "POST", body: JSON.stringify(wanted) }).catch(() => null);
  if (response?.ok) return (location.hash = `seat=${(await response.json()).token}`);
  byId("deal").disabled = false;
  notify(response ? await response.text() : "The server does not answer. Is it still running?");
}

function showStart() {
  const { teams, blank_rule: blank, ...house } = choices.house;
  const isOwn = blank instanceof Object;
  if (given.has("start")) sessionStorage.start = given.get("start");
  offer("edition", Object.entries(choices.editions).map(([name, { title }]) => [title, name]), choices.edition);
  offer("against", choices.opponents);
  offer("length", [["One round", false], [`A match to ${choices.target} points`, true]], choices.match);
  offer("stacking", [["Off", false], ["+2 on +2, and +4 on +4", true], ["+2 and +4 on each other", "mixed"]]);
  offer("blank_rule", [["None", null], ["Swap hands", "swap-hands"], ["Shuffle all hands", "shuffle-hands"], ["A rule of your own", "own"]]);
  offer("who", [["The next player", "next"], ["A player that you pick", "chosen"], ["Everyone else", "others"]]);
  for (const [id, label] of Object.entries(choices.checkboxes)) {
    byId("house").appendChild(element("label")).append(element("input", "", { id, type: "checkbox" }), ` ${label}`);
  }
  fill({ players: choices.players, ...house, blank_rule: isOwn ? "own" : blank, ...(isOwn ? blank : {}) });
  byId("house").parentElement.open = Object.values(choices.house).some(Boolean);
  for (const { token, name } of rememberedTables()) {
    byId("tables").appendChild(element("li")).append(element("a", `Back to table ${parseInt(token)}, as ${name}`, { href: `#seat=${token}` }));
  }
  byId("edition").oninput = () => fill({ players: Math.min(valueOf("players"), choices.editions[valueOf("edition")].most) });
  byId("start").oninput = (event) => event.target === byId("teams") || fitForm(valueOf("teams"));
  byId("start").onsubmit = deal;
  byId("start").hidden = false;
  fitForm(teams);
}

if (given.has("seat")) sitDown(given.get("seat"));
else showStart();
