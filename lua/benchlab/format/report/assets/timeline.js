// The charts on one time axis, and the explanation of the frame that was clicked.
"use strict";
(() => {
  const { data, add } = benchlab;
  const holder = document.getElementById("timeline");
  if (!holder) return;
  const graphs = [];
  const slow = data.slow; // in order of time
  let chosen = -1;

  function zoom(range, source) {
    for (const graph of graphs) {
      const [from, to] = graph.xAxisRange();
      if (graph !== source && (from !== range[0] || to !== range[1])) graph.updateOptions({ dateWindow: range });
    }
  }

  function addLanes(panel, frame) {
    for (const lane of frame.lanes) {
      add(panel, "div", "lane-name", lane.name);
      const strip = add(panel, "div", "lane");
      for (const [state, from, length, about] of lane.spans) {
        const span = add(strip, "i", state);
        span.style.left = (100 * from) / frame.ms + "%";
        span.style.width = (100 * length) / frame.ms + "%";
        span.title = `${state} ${length} ms${about ? ": " + about : ""}`;
      }
    }
    const key = add(panel, "p", "note key");
    for (const state of ["running", "ready", "waiting", "interrupt", "unknown"]) {
      add(key, "i", state);
      key.append(state);
    }
  }

  function choose(index) {
    const panel = document.getElementById("frame");
    const frame = slow[(chosen = index)];
    panel.replaceChildren();
    panel.className = "panel";
    add(panel, "h3", "", frame.title);
    const actions = add(panel, "p");
    const action = (words, enabled, act) => {
      const button = add(actions, "button", "action", words);
      button.disabled = !enabled;
      button.onclick = act;
      actions.append(" ");
    };
    action("Earlier", index > 0, () => choose(index - 1));
    action("Later", index + 1 < slow.length, () => choose(index + 1));
    action("Zoom to it", true, () => zoom([frame.at - frame.ms / 200, frame.at + frame.ms / 150]));
    action("Show all", true, () => zoom(data.range));
    if (frame.lanes && frame.lanes.length) addLanes(panel, frame);
    const list = add(panel, "dl");
    for (const [label, words] of frame.facts) {
      add(list, "dt", "", label);
      add(list, "dd", "", words);
    }
    graphs.forEach((graph) => graph.updateOptions({}));
  }

  // A spike is a pixel wide, so a click takes the tallest of those near it.
  function chooseNear(graph, x) {
    const reach = (6 * (graph.xAxisRange()[1] - graph.xAxisRange()[0])) / graph.getArea().w;
    let best = -1;
    slow.forEach((frame, i) => {
      const isNear = x >= frame.at - reach && x <= frame.at + frame.ms / 1000 + reach;
      if (isNear && (best < 0 || frame.ms > slow[best].ms)) best = i;
    });
    if (best >= 0) choose(best);
  }

  function markChosen(canvas, area, graph) {
    if (chosen < 0) return;
    const left = graph.toDomXCoord(slow[chosen].at);
    const right = graph.toDomXCoord(slow[chosen].at + slow[chosen].ms / 1000);
    canvas.fillStyle = benchlab.colour("amber") + "44";
    canvas.fillRect(left - 3, area.y, right - left + 6, area.h);
  }

  data.charts.forEach((chart, i) => {
    const graph = benchlab.chart(holder, {
      ...chart,
      rows: chart.x.map((x, row) => [x, ...chart.series.map((one) => one.y[row])]),
      showX: (x) => x.toFixed(3) + " s",
      showY: (y) => y + " " + chart.unit,
      low: i > 0,
      options: {
        dateWindow: data.range,
        stepPlot: true,
        fillGraph: i > 0,
        axes: {
          x: { axisLabelFormatter: (x) => +x.toFixed(4) + " s" },
          y: { axisLabelWidth: 36, pixelsPerLabel: 24 },
        },
        drawCallback: (drawn, isFirst) => isFirst || zoom(drawn.xAxisRange(), drawn),
        zoomCallback: (from, to) => graph.isZoomed("x") ? zoom([from, to], graph) : zoom(data.range),
        clickCallback: (event) => chooseNear(graph, graph.toDataXCoord(graph.eventToDomCoords(event)[0])),
        underlayCallback: markChosen,
      },
    });
    graphs.push(graph);
  });

  if (slow.length) choose(slow.reduce((worst, frame, i) => (frame.ms > slow[worst].ms ? i : worst), 0));
})();
