// The tree's boxes: read from what page.py wrote, laid out, and drawn as cards.py and svg.py draw them.
// Users' text reaches the page only as text nodes, or through escaped().
const GAP = 14, BRANCH = 38, TURN = 32;
const TITLE = 14, LABEL = 12.5, CAPTION = 11, LEADING = 1.25, PAD = 7, BAR = 8, MIN_WIDTH = 70;
const viewer = document.currentScript.parentElement;
const data = JSON.parse(viewer.querySelector("script[type]").textContent);

// A table arrives by columns. Its first column has every row.
function rowsOf(table = {}) {
  const columns = Object.entries(table).map(([name, column]) =>
    [name, column.words ? column.index.map((i) => column.words[i]) : column]);
  return (columns[0]?.[1] ?? []).map((_, i) => Object.fromEntries(columns.map(([name, values]) => [name, values[i]])));
}

const nodes = rowsOf(data.tables.boxes), top = nodes[0];
const byId = new Map(nodes.map((node) => [node.id, node]));
for (const node of nodes) {
  Object.assign(node, { children: [], bars: [], facts: [], gains: [], routes: [], onPage: 0 });
  if (node !== top) (node.parent = byId.get(node.above)).children.push(node);
}
for (const name of ["bars", "facts", "gains", "routes"]) {
  for (const row of rowsOf(data.tables[name])) nodes[row.owner][name].push(row);
}
for (const node of [...nodes].reverse()) {
  if (!node.children.length && !node.fold) node.onPage = 1;
  if (node.parent) node.parent.onPage += node.onPage;
}

const counted = (number) => number.toLocaleString("en");
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const linesOf = (words) => (words ? words.split("\n") : []);
const widest = (words, size) => size * Math.max(0, ...linesOf(words).map((line) =>
  [...line].reduce((sum, character) => sum + data.advances[character], 0)));

function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path.reverse();
}

// The words on the button that unfolds a box promise only the leaves that the page holds.
function promise(node) {
  if (node.onPage === node.leaves) return `+ ${counted(node.leaves)} leaves`;
  return `+ ${counted(node.onPage)} of ${counted(node.leaves)} leaves`;
}
const buttonWidth = (text) => 12 + 5.6 * text.length;

function measure(node) {
  if (node.width) return;
  const [labels, titles, captions] = [node.label, node.title, node.caption].map((words) => linesOf(words).length);
  node.inner = Math.max(MIN_WIDTH, widest(node.title, TITLE), widest(node.caption, CAPTION));
  const button = node.children.length ? buttonWidth(promise(node)) : 0;
  node.width = Math.max(node.inner + 2 * PAD, widest(node.label, LABEL), widest(node.fold, CAPTION), button);
  node.barY = PAD + titles * TITLE * LEADING + 1;
  node.height = node.barY + (captions ? BAR + captions * CAPTION * LEADING + PAD : 4);
  node.rise = labels ? labels * LABEL * LEADING + 4 : 0;
  node.drop = node.height + (node.fold ? 20 : 0);
}

// Subtrees sit as close as their outlines allow, with each parent centred.
function layOut(open) {
  const below = (node) => (open.has(node) ? node.children : []), shown = [];
  let y = 0;
  for (let row = [top]; row.length; row = row.flatMap(below)) {
    row.forEach(measure);
    y += row.reduce((most, node) => Math.max(most, node.rise), 0);
    const floor = y + row.reduce((most, node) => Math.max(most, node.drop), 0);
    for (const node of row) shown.push(Object.assign(node, { y, floor }));
    y = floor + BRANCH;
  }
  const outlines = new Map();
  for (const node of [...shown].reverse()) {
    const left = [], right = [], children = below(node);
    for (const child of children) {
      const outline = outlines.get(child);
      outlines.delete(child);
      child.offset = right.slice(0, outline.length)
        .reduce((most, edge, depth) => Math.max(most, edge - outline[depth][0] + GAP), 0);
      outline.forEach(([from, to], depth) => {
        left[depth] ??= from + child.offset;
        right[depth] = to + child.offset;
      });
    }
    const middle = children.length ? children.at(-1).offset / 2 : 0;
    for (const child of children) child.offset -= middle;
    const rest = left.map((from, depth) => [from - middle, right[depth] - middle]);
    outlines.set(node, [[-node.width / 2, node.width / 2], ...rest]);
  }
  for (const node of shown) node.x = node.parent ? node.parent.x + node.offset : 0;
  const edges = outlines.get(top).flat();
  return { shown, left: Math.min(...edges), right: Math.max(...edges), height: y - BRANCH + 16 };
}

const rect = (x, y, width, height, more) => `<rect x="${x}" y="${y}" width="${width}" height="${height}" ${more}/>`;
const texts = (words, kind, y, size) => linesOf(words).map((line, i) =>
  `<text class="${kind}" y="${y + i * size * LEADING}" font-size="${size}">${escaped(line)}</text>`).join("");

function bar({ bars, dot, inner, barY }) {
  const x = -inner / 2, unit = inner / 1000;
  const stretches = bars.map(({ start, length, colour }) =>
    rect(x + unit * start, barY, unit * length, BAR, `fill="${colour}"`)).join("");
  if (dot === undefined) return rect(x, barY, inner, BAR, 'class="track"') + stretches;
  return `${rect(x, barY + 2.5, inner, BAR - 5, 'class="track"')}${stretches}
    <circle cx="${x + unit * dot}" cy="${barY + BAR / 2}" r="2.5"/>`;
}

function card(node) {
  const outer = node.inner + 2 * PAD;
  const paint = `rx="6" fill="${node.fill}" stroke="${node.edge}" stroke-width="${node.given ? 2 : 1}"`;
  const stack = (node.fold ? [6, 3] : []).map((step) =>
    rect(-outer / 2 + 1.5 * step, step, outer - 3 * step, node.height, paint));
  return stack.join("") + rect(-outer / 2, 0, outer, node.height, `class="box" ${paint}`)
    + (node.caption && node.id >= 0 ? bar(node) : "")
    + texts(node.label, "label", 0.9 * LABEL * LEADING - node.rise, LABEL)
    + texts(node.title, "title", PAD + 12, TITLE)
    + texts(node.caption, "caption", node.barY + BAR + CAPTION * LEADING, CAPTION)
    + texts(node.fold, "caption", node.height + 18, CAPTION);
}

function box(node, isOpen) {
  const common = `data-node="${node.id}" tabindex="0" role="button"`;
  const drawn = `<g class="node" ${common} transform="translate(${node.x} ${node.y})">${card(node)}</g>`;
  if (!node.children.length) return drawn;
  const text = isOpen ? "−" : promise(node), width = buttonWidth(text);
  return `${drawn}<g class="fold" ${common} aria-expanded="${isOpen}" transform="translate(${node.x} ${node.y + node.height + 6})">
    ${rect(-width / 2, -8, width, 17, 'rx="8.5"')}<text y="4.5">${text}</text></g>`;
}

function branches(node) {
  const middle = node.floor + TURN / 2;
  const total = node.children.reduce((sum, child) => sum + child.thickness, 0), squeeze = Math.min(1, 60 / total);
  let edge = node.x - (squeeze * total) / 2;
  return node.children.map((child) => {
    const start = edge + (squeeze * child.thickness) / 2;
    edge += squeeze * child.thickness;
    return `<path class="branch" data-to="${child.id}" stroke="${child.colour}"
      stroke-width="${child.thickness}" d="M${start} ${node.y + node.height}V${node.floor}
      C${start} ${middle} ${child.x} ${middle} ${child.x} ${node.floor + TURN}V${child.y - child.rise}"/>`;
  }).join("");
}

const picture = ({ shown }, open) =>
  shown.filter((node) => open.has(node)).map(branches).join("") + shown.map((node) => box(node, open.has(node))).join("");
