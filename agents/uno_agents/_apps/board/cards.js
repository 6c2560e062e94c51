// Cards, faces and marks as markup, and the layout of some cards in a box.
const byId = (id) => document.getElementById(id);
const SHAPES = { red: "\u25cf", yellow: "\u25b2", green: "\u25a0", blue: "\u25c6" };
const [CARD_WIDTH, CARD_HEIGHT, CARD_GAP] = [60, 90, 6];
const [CELL_WIDTH, CELL_HEIGHT] = [CARD_WIDTH + CARD_GAP, CARD_HEIGHT + CARD_GAP];
const CELLS_FOR_A_FAN = 2;

function element(name, text = "", properties = {}) {
  return Object.assign(document.createElement(name), { textContent: text }, properties);
}

const counted = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
const cardName = (card) => byId(`small-${card}`).dataset.name;
const cardMarkup = (card, size = "large") => `<svg viewBox="0 0 60 90"><use href="#${card ? `${size}-${card}` : "small-back"}"/></svg>`;
const drawingMarkup = (name) => `<svg viewBox="0 0 40 40" aria-hidden="true"><use href="#${name}"/></svg>`;

// The number of columns at which cards can be largest in a box.
function bestColumns(count, width, height) {
  const scaleWith = (columns) => Math.min(width / columns / CELL_WIDTH, height / Math.ceil(count / columns) / CELL_HEIGHT);
  let columns = 1;
  for (let more = 2; more <= count; more++) if (scaleWith(more) >= scaleWith(columns)) columns = more;
  return columns;
}

// Cards that are face up lie side by side. Those that are face down follow them in a fan, as tight as it has to be.
function spread(box, cards, faceDown = 0) {
  const fanCells = Math.min(faceDown, CELLS_FOR_A_FAN);
  const cells = cards.length + fanCells;
  if (!cells) return box.replaceChildren();
  const columns = bestColumns(cells, box.clientWidth, box.clientHeight);
  const rows = Math.ceil(cells / columns);
  const cornerOf = (cell) => [(cell % columns) * CELL_WIDTH, Math.floor(cell / columns) * CELL_HEIGHT];
  const placed = cards.map((card, cell) => [card, ...cornerOf(cell)]);

  const lastRowStart = (rows - 1) * columns;
  const [fanLeft, fanTop] = cornerOf(Math.max(cards.length, lastRowStart));
  const widthAtFullHeight = (rows * CELL_HEIGHT * box.clientWidth) / (box.clientHeight || 1);
  const fanRoom = Math.max(columns * CELL_WIDTH, widthAtFullHeight) - fanLeft - CELL_WIDTH;
  const fanStep = Math.min(CELL_WIDTH, Math.max(fanRoom, CELL_WIDTH / 2) / Math.max(faceDown - 1, 1));
  for (let place = 0; place < faceDown; place++) placed.push(["back", fanLeft + place * fanStep, fanTop]);

  const width = Math.max(...placed.map(([, x]) => x)) + CARD_WIDTH;
  const uses = placed.map(([card, x, y]) => `<use href="#small-${card}" x="${x}" y="${y}"/>`);
  box.innerHTML = `<svg viewBox="0 0 ${width} ${rows * CELL_HEIGHT - CARD_GAP}">${uses.join("")}</svg>`;
}
