// The tree in words: the panel beside it, and the outline that is printed under it.
const panel = viewer.querySelector("aside");

function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

function styled(className, style) {
  const element = make("span", className);
  Object.assign(element.style, style);
  return element;
}

const swatch = (background) => (background ? styled("swatch", { background }) : "");
const list = (className, items) => make("ul", className, ...items.map((item) => make("li", "", item)));

function factTable(node) {
  if (!node.facts.length) return "";
  const kind = (i) => (i || data.factHeads.length < 3 ? "number" : "");
  const rows = node.facts.map((fact) => make("tr", "", ...data.factHeads.map((_, i) =>
    make("td", kind(i), i ? "" : swatch(fact.colour), fact[`cell${i}`]))));
  return make("table", "facts", make("tr", "", ...data.factHeads.map((head, i) => make("th", kind(i), head))), ...rows);
}

function gainTable({ gains }) {
  if (!gains.length) return [];
  const heads = data.criterion.by_ratio ? ["Gain", "Split info", "Gain ratio"] : ["Gain"];
  const rows = gains.map((row) => {
    const cells = heads.map((_, i) => make("td", "number", row[`figure${i}`]));
    cells.at(-1).append(styled("meter", { width: `${60 * row.strength}px` }));
    const column = row.chosen ? make("b", "", `✓ ${row.column}`) : row.column;
    const name = make("div", "", column, " ", make("span", "note", row.split, row.cost ? " (given)" : ""));
    name.title = `${row.column} ${row.split}`;
    return make("tr", row.chosen ? "chosen" : "", make("td", "", name), ...cells);
  });
  const head = make("tr", "", make("th", "", "Column and its best split"), ...heads.map((h) => make("th", "number", h)));
  const chosen = gains.find((row) => row.chosen), score = `figure${heads.length - 1}`;
  const notes = [`${data.criterion.title} here is ${gains[0].impurity}. Gain is how much of it a split removes.`];
  if (gains.some((row) => row.penalised)) notes.push("Columns with many possible splits pay a penalty, already taken off.");
  if (data.taught) notes.push("Gains were measured on the rows that the teacher labelled.");
  if (!chosen) notes.push("No split was kept.");
  else if (chosen.cost) notes.push(`This split was given. Against the best, it costs ${chosen.cost} in ${heads.at(-1).toLowerCase()}.`);
  else if (chosen[score] !== gains[0][score]) {
    notes.push("The top score need not win: C4.5 asks for at least average gain, and lookahead judges whole subtrees.");
  }
  const unlisted = gains[0].candidates - gains.length;
  return [
    make("h3", "", "Why this split"),
    make("p", "note", notes.join(" ")),
    make("table", "gains", head, ...rows),
    unlisted ? make("p", "note", `Columns not listed here, but in the gain table: ${unlisted}.`) : "",
  ];
}

const leftOut = (options) => make("p", "notice", "What lies below is left out to keep the page small. ",
  `model.export("html", ${options}) shows it.`);

function describe(node) {
  panel.scrollTop = 0;
  if (node.id < 0) return panel.replaceChildren(make("h3", "", "More branches"), leftOut(`node=${~node.id}, max_leaves=…`));
  const conditions = new Map([...data.ruleAbove, ...pathTo(node).slice(1).map((step) => [step.key, step.condition])]);
  const isLeaf = !node.children.length && !node.fold;
  panel.replaceChildren(
    make("h3", "", `${isLeaf ? "Leaf" : "Node"} ${node.id}`, node.rows ? `: ${node.rows}` : ""),
    factTable(node),
    make("h3", "", "Rule"),
    list("rule", conditions.size ? [...conditions.values()] : ["all rows"]),
    make("p", "", isLeaf ? "Predicts " : "As a leaf it would predict ", `${data.target}: `, make("b", "", node.answer)),
    node.limits ? make("p", "note", `Limits: ${node.limits}.`) : "",
    node.fold ? leftOut(`node=${node.id}`) : "",
    ...gainTable(node),
    ...(node.routes.length ? [make("h3", "", "Other values"), list("routing", node.routes.map((route) => route.words))] : []),
  );
}

// A line for every node. Each names its parent, because indents are lost across pages.
function outline() {
  const lines = make("div", "outline"), pending = [[top, 0]], flat = (words) => linesOf(words).join(" ");
  while (pending.length) {
    const [node, depth] = pending.pop();
    const asked = node.parent ? `${flat(node.parent.title)} ${flat(node.label)}` : data.target;
    const facts = [node.parent ? `under ${node.parent.id}` : "", ...linesOf(node.caption), node.fold].filter(Boolean);
    const answer = node.children.length ? "" : make("b", "", ` → ${flat(node.title)}`);
    const line = make("div", "", node.id < 0 ? "" : `[${node.id}] ${asked}`, answer, make("span", "note", ` ${facts.join(", ")}`));
    line.style.paddingLeft = `${Math.min(depth, 30) * 0.8}em`;
    lines.append(line);
    for (const child of [...node.children].reverse()) pending.push([child, depth + 1]);
  }
  return lines;
}
