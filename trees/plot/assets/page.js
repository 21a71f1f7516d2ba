// For print: open what is collapsed, and shrink each table that is wider than the paper.
(() => {
  "use strict";
  const PAPER_WIDTH = 700; // pixels
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open])")];
    for (const details of opened) details.open = true;
    for (const table of document.querySelectorAll(".scroll > table")) {
      const { width } = table.style;
      table.style.width = "min-content";
      table.style.setProperty("--paper-zoom", Math.min(PAPER_WIDTH / table.offsetWidth, 1));
      table.style.width = width;
    }
  });
  addEventListener("afterprint", () => {
    for (const details of opened) details.open = false;
  });
})();
