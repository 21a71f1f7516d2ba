// Panning and zooming, as in a map embedded in a page: the wheel and one finger still scroll the page.
const MARGIN = 20, FARTHEST = 0.0002, NEAREST = 4;
const canvas = viewer.querySelector(".canvas"), stage = canvas.firstElementChild;
const view = { x: 0, y: 0, zoom: 1 };
let dragged = false;

function move(x, y, zoom = view.zoom) {
  Object.assign(view, { x, y, zoom });
  stage.setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
}

function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const zoom = Math.min(Math.max(view.zoom * factor, FARTHEST), NEAREST), ratio = zoom / view.zoom;
  move(x - (x - view.x) * ratio, y - (y - view.y) * ratio, zoom);
}

// Move no further than it takes to show an element whole.
function reveal(element) {
  const frame = canvas.getBoundingClientRect(), at = element.getBoundingClientRect();
  const shift = (start, end) => Math.max(Math.min(0, frame[end] - MARGIN - at[end]), frame[start] + MARGIN - at[start]);
  move(view.x + shift("left", "right"), view.y + shift("top", "bottom"));
}

let tipTimer;
function tip(words) {
  const element = viewer.querySelector(".tip");
  element.textContent = words;
  clearTimeout(tipTimer);
  tipTimer = setTimeout(() => (element.textContent = ""), 1200);
}

function inCanvas(x, y) {
  const frame = canvas.getBoundingClientRect();
  return [x - frame.left, y - frame.top];
}

// A mouse drags either way. One finger drags sideways; up and down, the browser takes it over to scroll.
let grip = null;
canvas.addEventListener("pointerdown", (event) => {
  grip = event.isPrimary ? { x: event.clientX - view.x, y: event.clientY - view.y } : null;
  dragged = !event.isPrimary;
});
addEventListener("pointermove", (event) => {
  if (!event.buttons) grip = null;
  if (!grip) return;
  const x = event.clientX - grip.x, y = event.pointerType === "touch" ? view.y : event.clientY - grip.y;
  dragged ||= Math.hypot(x - view.x, y - view.y) > 4;
  if (dragged) move(x, y);
});
canvas.addEventListener("pointercancel", () => {
  if (grip) tip("Use two fingers to move the tree");
  grip = null;
});

// Two fingers pan and pinch.
let pinch = null;
function followFingers(event) {
  const before = pinch, [a, b] = event.touches;
  pinch = null;
  if (event.touches.length !== 2) return;
  if (event.cancelable) event.preventDefault();
  const [x, y] = inCanvas((a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
  pinch = { x, y, span: Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1) };
  if (!before) return;
  move(view.x + x - before.x, view.y + y - before.y);
  zoomBy(pinch.span / before.span, x, y);
}
for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
  canvas.addEventListener(type, followFingers, { passive: false });
}

// A pinch on a trackpad arrives as small steps of the wheel, with Ctrl held.
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return tip("Hold Ctrl or Command and scroll to zoom");
  event.preventDefault();
  const step = Math.min(Math.max(event.deltaY * (event.deltaMode ? 16 : 1), -30), 30);
  zoomBy(Math.exp(-step / 100), ...inCanvas(event.clientX, event.clientY));
}, { passive: false });
