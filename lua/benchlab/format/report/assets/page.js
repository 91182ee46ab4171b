// What every page has: its data, sortable tables, and charts in the page's own colours.
"use strict";

const benchlab = {
  data: JSON.parse(document.getElementById("data").textContent),

  // A colour of page.css, such as "blue", as it is in the current theme.
  colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
  },

  // Adds an element. Its text is never read as HTML.
  add(parent, tag, className, text) {
    const element = parent.appendChild(document.createElement(tag));
    if (className) element.className = className;
    if (text !== undefined) element.textContent = text;
    return element;
  },

  // Adds a titled dygraph. `series` is [{name, colour}]; `showX` and `showY` put a value in words.
  chart(parent, { title, rows, series, showX, showY, low, options }) {
    const head = benchlab.add(parent, "div", "chart-head");
    benchlab.add(head, "b", "", title);
    const legend = benchlab.add(head, "span");
    const describe = (x, points) => {
      legend.textContent = points ? showX(x) : "";
      series.forEach(({ name, colour }, i) => {
        const point = points && points.find((p) => p.name === "s" + i && Number.isFinite(p.yval));
        if (points && !point) return;
        const words = point ? `${name} ${showY(point.yval)}` : name;
        benchlab.add(legend, "span", "", words).style.color = `var(--${colour})`;
      });
    };
    const theme = () => ({
      colors: series.map((one) => benchlab.colour(one.colour)),
      gridLineColor: benchlab.colour("line"),
      axisLineColor: benchlab.colour("line"),
    });
    describe();
    // dygraphs writes its labels as HTML, so it is given none of ours.
    const graph = new Dygraph(benchlab.add(parent, "div", low ? "chart low" : "chart"), rows, {
      labels: ["x", ...series.map((_, i) => "s" + i)],
      showLabelsOnHighlight: false,
      highlightCallback: (_, x, points) => describe(x, points),
      unhighlightCallback: () => describe(),
      includeZero: true,
      ...theme(),
      ...options,
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => graph.updateOptions(theme()));
    return graph;
  },
};

// Numbers sort from the greatest first, and cells without a value stay last.
function sortBy(heading) {
  const table = heading.closest("table");
  const isNumber = heading.classList.contains("number");
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : isNumber;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const sign = descending ? -1 : 1;
  const compare = (a, b) => {
    if (!isNumber) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    const [x, y] = [parseFloat(a.dataset.value), parseFloat(b.dataset.value)];
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  };
  const column = heading.cellIndex;
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
