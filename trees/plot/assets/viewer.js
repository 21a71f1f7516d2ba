// Folding, selecting, going to a node, and printing.
const COMFORTABLE = 0.8, READABLE = 0.65; // zooms
const PAPER = { width: 700, height: 900, zoom: 0.5 }; // in pixels, and the least zoom that prints legibly
let open, layout, selected = top;

const drawn = (kind, node) => stage.querySelector(`.${kind}[data-node="${node.id}"]`);

function draw() {
  layout = layOut(open);
  stage.innerHTML = picture(layout, open);
  mark();
}

function mark() {
  const followed = new Set(pathTo(selected).map((step) => String(step.id)));
  for (const { classList, dataset } of stage.querySelectorAll(".branch, .node")) {
    classList.toggle("followed", followed.has(dataset.to));
    classList.toggle("selected", dataset.node === String(selected.id));
  }
}

function select(node) {
  selected = node;
  mark();
  describe(node);
}

const zoomToFit = ({ left, right, height }, wide, tall) => Math.min(wide / (right - left), tall / height, 1.25);
const room = () => [canvas.clientWidth - 2 * MARGIN, canvas.clientHeight - 2 * MARGIN];

// Show everything, or as much around the top as fits without going below `least`.
function fit(least = FARTHEST) {
  const zoom = Math.max(zoomToFit(layout, ...room()), least);
  const centre = zoom * (layout.right - layout.left) > room()[0] + 1 ? 0 : (layout.left + layout.right) / 2;
  move(canvas.clientWidth / 2 - centre * zoom, MARGIN, zoom);
}

// All of a tree that fits at the zoom `least`; of a larger one, the most telling splits that fit at `wanted`.
function splitsThatFit(size, least, wanted) {
  const fits = (splits, zoom) => zoomToFit(layOut(splits), ...size) >= zoom;
  if (nodes.length <= 60 && fits(new Set(nodes), least)) return new Set(nodes);
  const splits = new Set([top]);
  // Nodes arrive in the order in which their parents deserve to open.
  for (const { parent } of nodes.slice(1, 120)) {
    if (splits.has(parent) || !splits.has(parent.parent)) continue;
    if (!fits(splits.add(parent), wanted)) splits.delete(parent);
  }
  return splits;
}

function reset() {
  open = splitsThatFit(room(), READABLE, COMFORTABLE);
  draw();
  fit(READABLE);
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
  drawn("fold", node).focus({ preventScroll: true });
}

function goTo(text) {
  const id = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN, node = byId.get(id);
  if (!node) {
    const absent = `Node ${id} is left out to keep the page small. model.export("html", node=${id}) shows it.`;
    return panel.replaceChildren(make("p", "notice", id < data.size ? absent : `Nodes are numbered 0 to ${data.size - 1}.`));
  }
  for (const above of pathTo(node.parent)) open.add(above);
  draw();
  select(node);
  const zoom = Math.max(view.zoom, COMFORTABLE);
  move(canvas.clientWidth / 2 - node.x * zoom, Math.min(canvas.clientHeight / 2 - node.y * zoom, MARGIN), zoom);
  drawn("node", node).focus({ preventScroll: true });
}

// Paper gets as much of the picture as is legible there. Unless that is all of it, an outline follows.
function prepareForPaper() {
  const printed = viewer.querySelector(".printed");
  if (printed.firstChild) return;
  const size = [PAPER.width, PAPER.height], splits = splitsThatFit(size, PAPER.zoom, READABLE), plan = layOut(splits);
  const wide = plan.right - plan.left + 8, zoom = Math.min(zoomToFit(plan, ...size), 1);
  printed.innerHTML = `<svg width="${wide * zoom}" viewBox="${plan.left - 4} -4 ${wide} ${plan.height + 8}"
    text-anchor="middle" stroke-linejoin="round">${picture(plan, splits)}</svg>`;
  if (plan.shown.length < nodes.length || zoom < PAPER.zoom) printed.append(make("h3", "", "Every node"), outline());
  if (open) layout = layOut(open);
}

canvas.addEventListener("click", (event) => dragged || activate(event));
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  if (step) move(view.x + step[0], view.y + step[1]);
  else if (event.key === "Enter" || event.key === " ") activate(event);
  else return;
  event.preventDefault();
});
// The view follows the keyboard's focus, but stays still under the mouse.
viewer.addEventListener("focusin", ({ target }) => {
  if (!stage.contains(target) || !target.matches(":focus-visible")) return;
  zoomBy(Math.max(READABLE / view.zoom, 1));
  reveal(target);
});

const number = viewer.querySelector("input");
const actions = {
  in: () => zoomBy(1.4),
  out: () => zoomBy(1 / 1.4),
  fit: () => fit(),
  unfold: () => { open = new Set(nodes); draw(); fit(); },
  reset,
  go: () => goTo(number.value),
};
for (const button of viewer.querySelectorAll("button")) button.onclick = actions[button.dataset.action];
number.addEventListener("keydown", (event) => {
  if (event.key === "Enter") actions.go();
});
addEventListener("beforeprint", prepareForPaper);
matchMedia("print").addEventListener("change", prepareForPaper);

const legend = data.legend.map(([colour, text]) => make("span", "", swatch(colour), text));
viewer.querySelector(".legend").append(make("b", "", data.target), ...legend);
viewer.querySelector(".hint").append(data.note);
describe(top);

// Inside another page's frame the canvas may have no size at first. Printing hides it for a moment.
let lastWidth = 0;
new ResizeObserver(() => {
  if (!canvas.clientWidth) return;
  if (open) move(view.x + (canvas.clientWidth - lastWidth) / 2, view.y);
  else reset();
  lastWidth = canvas.clientWidth;
}).observe(canvas);
