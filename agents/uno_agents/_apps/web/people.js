// The lobby, which becomes the list of people once the game has started, and the tables that this browser has sat at.
const REMEMBERED_TABLES = 5;
const LOOPBACK = /^(.*\.)?localhost$|^127\.[\d.]+$|^\[::1\]$/;
const invitations = { base: new URL(location) };
const ownPerson = ({ people, seat }) => people.find((person) => person.seat === seat);
const rememberedTables = () => JSON.parse(localStorage.tables ?? "[]");

function rememberTable(token, name) {
  const others = rememberedTables().filter((own) => own.token !== token);
  localStorage.tables = JSON.stringify([{ token, name }, ...others].slice(0, REMEMBERED_TABLES));
}

// Each way has a button of its own, so a second click cannot undo the first.
const handOverButton = (text, seat, away, properties) => element("button", text, { onclick: () => send({ seat, away }), ...properties });

// A host who came by a name that only this machine knows sends links with the server's own name, if it has a better one.
function showSharing({ address, command }) {
  const reachable = [new URL(location), new URL(address)].find(({ hostname }) => !LOOPBACK.test(hostname));
  invitations.base = reachable ?? new URL(location);
  byId("local-only").hidden = Boolean(reachable);
  byId("share-command").textContent = command;
}

function linkAndCopy({ token, name }) {
  const link = element("input", "", { readOnly: true, value: new URL(`#seat=${token}`, invitations.base), ariaLabel: `The link for ${name}` });
  const copy = element("button", "Copy", { ariaLabel: `Copy the link for ${name}` });
  link.onfocus = () => link.select();
  copy.onclick = () => {
    link.focus();
    link.select();
    if (document.execCommand("copy")) copy.textContent = "Copied"; // The Clipboard API is only for HTTPS.
  };
  return [link, copy];
}

function personRow(person, mine, isAlone) {
  const { seat, name, host, here, away, may_change } = person;
  const roles = [seat === mine && "you", seat < 0 ? "watching" : host && "host", here ? "here" : "not here", away && "a bot is playing"];
  const row = element("li");
  row.append(element("p", `${name} (${roles.filter(Boolean).join(", ")})`), ...(person.token ? linkAndCopy(person) : []));
  if (may_change && !isAlone) {
    row.append(handOverButton("Hand to a bot", seat, true, { disabled: away, className: "to-bot" }));
    row.append(handOverButton("Give back", seat, false, { disabled: !away }));
  }
  return row;
}

function showPeople({ people, seat, started, may_start, waiting }, changed) {
  if (changed.people) byId("links").replaceChildren(...people.map((person) => personRow(person, seat, people.length === 1)));
  byId("lobby").hidden = byId("lobby-setup").hidden = started;
  byId("close-company").hidden = !started;
  byId("lobby-status").textContent = waiting;
  byId("begin").disabled = !may_start;
  if (!started) byId("company").show();
  else if (changed.started) byId("company").close();
}
