// Lays out, folds, zooms and describes the boxes that page.py drew.
// Users' text reaches the page only as text nodes, or inside a box's SVG, where it is escaped.
(() => {
  "use strict";
  const GAP = 14, BRANCH = 38, TURN = 32, MARGIN = 20;
  const COMFORTABLE = 0.8, READABLE = 0.65; // zooms
  const viewer = document.currentScript.parentElement;
  const data = JSON.parse(viewer.querySelector("script[type]").textContent);
  const canvas = viewer.querySelector(".canvas"), stage = canvas.firstElementChild;
  const panel = viewer.querySelector("aside");
  const byId = new Map(data.nodes.map((node) => [node.id, node]));
  const top = data.nodes[0];
  for (const node of data.nodes) {
    [node.width, node.rise, node.height, node.drop, node.thickness] = node.size;
    node.children = node.children.map((id) => byId.get(id));
    for (const child of node.children) child.parent = node;
  }
  const view = { x: 0, y: 0, zoom: 1 };
  let open, selected = top, bounds;

  const shownChildren = (node) => (open.has(node) ? node.children : []);

  function pathTo(node) {
    const path = [];
    for (; node; node = node.parent) path.push(node);
    return path.reverse();
  }

  // Subtrees sit as close as their outlines allow, with each parent centred. Returns the drawn nodes.
  function layOut() {
    const shown = [];
    let y = 0;
    for (let row = [top]; row.length; row = row.flatMap(shownChildren)) {
      y += row.reduce((most, node) => Math.max(most, node.rise), 0);
      const floor = y + row.reduce((most, node) => Math.max(most, node.drop), 0);
      for (const node of row) shown.push(Object.assign(node, { y, floor }));
      y = floor + BRANCH;
    }
    const outlines = new Map();
    for (const node of [...shown].reverse()) {
      const left = [], right = [], children = shownChildren(node);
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
      const below = left.map((from, depth) => [from - middle, right[depth] - middle]);
      outlines.set(node, [[-node.width / 2, node.width / 2], ...below]);
    }
    for (const node of shown) node.x = node.parent ? node.parent.x + node.offset : 0;
    const edges = outlines.get(top).flat();
    bounds = { left: Math.min(...edges), right: Math.max(...edges), height: y - BRANCH + 16 };
    return shown;
  }

  function branches(node) {
    const children = shownChildren(node), middle = node.floor + TURN / 2;
    const total = children.reduce((sum, child) => sum + child.thickness, 0), squeeze = Math.min(1, 60 / total);
    let edge = node.x - (squeeze * total) / 2;
    return children.map((child) => {
      const start = edge + (squeeze * child.thickness) / 2;
      edge += squeeze * child.thickness;
      return `<path class="branch" data-to="${child.id}" stroke="${child.colour}"
        stroke-width="${child.thickness}" d="M${start} ${node.y + node.height}V${node.floor}
        C${start} ${middle} ${child.x} ${middle} ${child.x} ${node.floor + TURN}V${child.y - child.rise}"/>`;
    }).join("");
  }

  function box(node) {
    const common = `data-node="${node.id}" tabindex="0" role="button"`;
    const card = `<g class="node" ${common}
      transform="translate(${node.x} ${node.y})">${node.svg}</g>`;
    if (!node.children.length) return card;
    const text = open.has(node) ? "−" : `+ ${node.leaves.toLocaleString("en")} leaves`, width = 12 + 5.6 * text.length;
    return `${card}<g class="fold" ${common} aria-expanded="${open.has(node)}"
      transform="translate(${node.x} ${node.y + node.height + 6})">
      <rect x="${-width / 2}" y="-8" width="${width}" height="17" rx="8.5"/><text y="4.5">${text}</text></g>`;
  }

  function draw() {
    const shown = layOut();
    stage.innerHTML = shown.map(branches).join("") + shown.map(box).join("");
    select(selected);
  }

  function select(node) {
    selected = node;
    const followed = new Set(pathTo(node).map((step) => String(step.id)));
    for (const { classList, dataset } of stage.querySelectorAll(".branch, .node")) {
      classList.toggle("followed", followed.has(dataset.to));
      classList.toggle("selected", dataset.node === String(node.id));
    }
    describe(node);
  }

  function move(x, y, zoom = view.zoom) {
    Object.assign(view, { x, y, zoom });
    stage.setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
  }

  function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
    const zoom = Math.min(Math.max(view.zoom * factor, 0.002), 4), ratio = zoom / view.zoom;
    move(x - (x - view.x) * ratio, y - (y - view.y) * ratio, zoom);
  }

  const zoomAcross = () => (canvas.clientWidth - 2 * MARGIN) / (bounds.right - bounds.left);
  const zoomToFit = () => Math.min(zoomAcross(), (canvas.clientHeight - 2 * MARGIN) / bounds.height, 1.25);

  // Show everything, or as much around the top as fits without going below `least`.
  function fit(least = 0.002) {
    const zoom = Math.max(zoomToFit(), least);
    const centre = zoom > zoomAcross() ? 0 : (bounds.left + bounds.right) / 2;
    move(canvas.clientWidth / 2 - centre * zoom, MARGIN, zoom);
  }

  // Open a small tree in full; of a larger one, the most telling splits for which there is room.
  function reset() {
    const fits = (zoom) => { layOut(); return zoomToFit() >= zoom; };
    open = new Set(data.nodes);
    if (data.nodes.length > 60 || !fits(READABLE)) {
      open = new Set([top]);
      // Nodes arrive in the order in which their parents deserve to open.
      for (const { parent } of data.nodes.slice(1, 120)) {
        if (open.has(parent) || !open.has(parent.parent)) continue;
        open.add(parent);
        if (!fits(COMFORTABLE)) open.delete(parent);
      }
    }
    draw();
    fit(READABLE);
  }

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

  function gainTable(node) {
    const heads = data.criterion === "gain_ratio" ? ["Gain", "Split info", "Gain ratio"] : ["Gain"];
    const rows = node.gains.map(([column, split, chosen, strength, figures]) => {
      const cells = figures.map((figure) => make("td", "number", figure));
      cells.at(-1).append(styled("meter", { width: `${60 * strength}px` }));
      const name = make("div", "", chosen ? make("b", "", `✓ ${column}`) : column, " ", make("span", "note", split));
      name.title = `${column} ${split}`;
      return make("tr", chosen ? "chosen" : "", make("td", "", name), ...cells);
    });
    const head = make("tr", "", make("th", "", "Column and its best split"), ...heads.map((h) => make("th", "number", h)));
    const measure = data.criterion === "gain_ratio" ? "entropy" : data.criterion.replace("_", " ");
    const place = node.gains.findIndex((row) => row[2]);
    const notes = [`Impurity here (${measure}) is ${node.impurity}. Gain is how much of it a split removes.`];
    if (node.penalised) notes.push("Columns with many possible splits pay a penalty, already taken off.");
    if (place < 0) notes.push("No split was kept.");
    if (place > 0 && node.gains[place][4].at(-1) !== node.gains[0][4].at(-1)) {
      notes.push("The top score need not win: C4.5 asks for at least average gain, and lookahead judges whole subtrees.");
    }
    return [
      make("h3", "", "Why this split"),
      make("p", "note", notes.join(" ")),
      make("table", "gains", head, ...rows),
      node.weaker ? make("p", "note", `Weaker columns not listed: ${node.weaker}.`) : "",
    ];
  }

  function describe(node) {
    const absent = make("p", "notice", "What lies below is left out to keep the page small. ",
      `model.export("html", node=${node.id < 0 ? ~node.id : node.id}, max_leaves=…) shows it.`);
    if (node.id < 0) return panel.replaceChildren(make("h3", "", "More branches"), absent);
    const conditions = new Map(pathTo(node).flatMap((step) => step.conditions));
    const facts = (node.facts ?? []).map(([colour, name, figure]) =>
      make("tr", "", make("td", "", swatch(colour), name), make("td", "number", figure)));
    panel.replaceChildren(
      make("h3", "", `${node.leaves > 1 ? "Node" : "Leaf"} ${node.id}`, node.rows ? `: ${node.rows}` : ""),
      make("table", "facts", ...facts),
      make("h3", "", "Rule"),
      list("rule", conditions.size ? [...conditions.values()] : ["all rows"]),
      make("p", "", node.leaves > 1 ? "As a leaf it would predict " : "Predicts ", `${data.target}: `, make("b", "", node.answer)),
      node.leaves > 1 && !node.children.length ? absent : "",
      ...(node.gains?.length ? gainTable(node) : []),
      ...(node.routing ? [make("h3", "", "Other values"), list("routing", node.routing)] : []),
    );
  }

  // Select a node, or fold it and keep it where it is on the screen.
  function activate(event) {
    const target = event.target.closest("[data-node]");
    if (!target) return;
    const node = byId.get(Number(target.dataset.node)), { x, y } = node;
    if (target.matches(".node")) return select(node);
    if (!open.delete(node)) open.add(node);
    draw();
    move(view.x + (x - node.x) * view.zoom, view.y + (y - node.y) * view.zoom);
    stage.querySelector(`.fold[data-node="${node.id}"]`).focus({ preventScroll: true });
  }

  let grip = null, dragged = false;
  canvas.addEventListener("pointerdown", (event) => {
    grip = { x: event.clientX - view.x, y: event.clientY - view.y };
    dragged = false;
  });
  addEventListener("pointermove", (event) => {
    if (!event.buttons) grip = null;
    if (!grip) return;
    const x = event.clientX - grip.x, y = event.clientY - grip.y;
    dragged ||= Math.hypot(x - view.x, y - view.y) > 4;
    if (dragged) move(x, y);
  });
  canvas.addEventListener("click", (event) => dragged || activate(event));
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    if (step) move(view.x + step[0], view.y + step[1]);
    else if (event.key === "Enter" || event.key === " ") activate(event);
    else return;
    event.preventDefault();
  });
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !canvas.contains(document.activeElement)) return;
    event.preventDefault();
    const frame = canvas.getBoundingClientRect();
    zoomBy(Math.exp(-event.deltaY / 400), event.clientX - frame.left, event.clientY - frame.top);
  }, { passive: false });

  const actions = {
    in: () => zoomBy(1.4),
    out: () => zoomBy(1 / 1.4),
    fit: () => fit(),
    unfold: () => { open = new Set(data.nodes); draw(); fit(); },
    reset,
  };
  for (const button of viewer.querySelectorAll("button")) button.onclick = actions[button.dataset.action];
  const legend = data.legend.map(([colour, text]) => make("span", "", swatch(colour), text));
  viewer.querySelector(".legend").append(make("b", "", data.target), ...legend);
  viewer.querySelector(".hint").append(data.note);
  // Inside another page's frame the canvas may have no size at first.
  new ResizeObserver(() => canvas.clientWidth && (open ? fit(READABLE) : reset())).observe(canvas);
})();
