// The charts of a benchmark run or a comparison: curves, intervals, and each case's samples.
"use strict";
(() => {
  const { data, add } = benchlab;
  const main = document.querySelector("main");
  const COLOURS = ["blue", "red", "green", "amber", "violet", "faint"];
  const OPEN_CASES = 30; // the others are drawn when they are opened
  const BINS = 30;

  const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
  const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
  const seriesOf = (lines, unnamed) =>
    lines.map((line, i) => ({ name: line.name || unnamed, colour: COLOURS[i % COLOURS.length] }));

  function scaled(value, names) {
    const step = Math.min(names.length - 1, Math.max(0, Math.floor(Math.log10(Math.abs(value)) / 3)));
    return `${+(value / 1000 ** step).toPrecision(4)} ${names[step]}`;
  }
  const amount = (value) => scaled(value, data.metric === "time" ? ["ns", "us", "ms", "s"] : [""]);
  const valueAxis = { axisLabelFormatter: amount, axisLabelWidth: 62, pixelsPerLabel: 26 };

  // A line where each data cache ends, on a curve whose parameter is in bytes.
  function markCaches(canvas, area, graph, place) {
    canvas.fillStyle = benchlab.colour("faint");
    canvas.font = "12px system-ui, sans-serif";
    for (const cache of data.caches || []) {
      const x = graph.toDomXCoord(place(cache.bytes));
      if (cache.kind === "Instruction" || x < area.x || x > area.x + area.w) continue;
      canvas.fillRect(x, area.y, 1, area.h);
      canvas.fillText("L" + cache.level, x + 4, area.y + 12);
    }
  }

  function addCurve({ title, rate, ticks, lines }) {
    const show = rate ? (value) => scaled(value, ["", "k", "M", "G", "T"]) : amount;
    const isWide = (values, ratio) => least(values) > 0 && most(values) >= ratio * least(values);
    const place = isWide(ticks.map((tick) => tick.at), 16) ? Math.log2 : (at) => at;
    const marks = ticks.map((tick) => ({ v: place(tick.at), label: tick.label }));
    const values = lines.flatMap((line) => line.values).filter((value) => value !== false);
    const isBytes = ticks.every((tick) => tick.label.endsWith("B"));
    const isLog = isWide(values, 10);
    benchlab.chart(main, {
      title,
      rows: marks.map((mark, t) => [mark.v, ...lines.map((line) => (line.values[t] === false ? null : line.values[t]))]),
      series: seriesOf(lines, "median"),
      showX: (x) => marks.find((mark) => mark.v === x).label,
      showY: show,
      options: {
        drawPoints: true,
        pointSize: 3,
        strokeWidth: 2,
        connectSeparatedPoints: true,
        includeZero: !isLog,
        xRangePad: 30,
        yRangePad: 16,
        axes: {
          x: { ticker: (_from, _to, pixels) => marks.filter((_, t) => t % Math.ceil((56 * marks.length) / pixels) === 0) },
          y: { ...valueAxis, axisLabelFormatter: show, logscale: isLog },
        },
        underlayCallback: (canvas, area, graph) => isBytes && markCaches(canvas, area, graph, place),
      },
    });
  }

  function addIntervals(intervals) {
    const threshold = data.threshold || 0;
    const ends = intervals.flatMap(({ change, low, high }) => [change, low ?? change, high ?? change]);
    const from = Math.min(least(ends), -threshold);
    const span = Math.max(most(ends), threshold) - from || 1;
    const percent = (change) => 1 + (98 * (change - from)) / span;
    for (const { name, words, change, low, high, colour } of intervals) {
      add(main, "div", "lane-name", `${name}: ${words}`);
      const lane = add(main, "div", "lane");
      const draw = (left, right, paint, more) =>
        (add(lane, "i").style.cssText =
          `left:${percent(left)}%;width:${percent(right) - percent(left)}%;background:var(--${paint});${more}`);
      lane.style.background = "var(--panel)";
      draw(-threshold, threshold, "line", "");
      draw(0, 0, "faint", "");
      draw(low ?? change, high ?? change, colour, "top:7px;bottom:7px");
      draw(change, change, colour, "top:2px;bottom:2px;min-width:4px;margin-left:-2px");
    }
  }

  // Beyond the 99th percentile everything shares the last bin, so that a stall cannot flatten the rest.
  function histogram(lines) {
    const sorted = lines.flatMap((line) => line.values).sort((a, b) => a - b);
    const width = (sorted[Math.floor(0.99 * (sorted.length - 1))] - sorted[0]) / BINS || sorted[0] / 1000 || 1;
    const rows = Array.from({ length: BINS + 2 }, (_, bin) => [sorted[0] + bin * width, ...lines.map(() => 0)]);
    lines.forEach((line, l) => {
      for (const value of line.values) rows[Math.min(BINS, Math.floor((value - sorted[0]) / width))][l + 1]++;
    });
    return rows;
  }

  function drawCase(holder, lines) {
    const pair = add(holder, "div");
    pair.style.cssText = "display:grid;grid-template-columns:repeat(auto-fit,minmax(280px,1fr));gap:0 24px";
    const [left, right] = [add(pair, "div"), add(pair, "div")];
    const length = most(lines.map((line) => line.values.length));
    benchlab.chart(left, {
      title: "Distribution",
      rows: histogram(lines),
      series: seriesOf(lines, data.each + " count"),
      showX: amount,
      showY: String,
      low: true,
      options: {
        stepPlot: true,
        fillGraph: true,
        axes: { x: { axisLabelFormatter: amount, pixelsPerLabel: 90 }, y: { axisLabelWidth: 30, pixelsPerLabel: 26 } },
      },
    });
    benchlab.chart(right, {
      title: `Over time, by ${data.each}`,
      rows: Array.from({ length }, (_, i) => [i + 1, ...lines.map((line) => line.values[i] ?? null)]),
      series: seriesOf(lines, data.metric),
      showX: (x) => `${data.each} ${x}`,
      showY: amount,
      low: true,
      options: { includeZero: false, drawPoints: length <= 200, xRangePad: 4, axes: { y: valueAxis } },
    });
  }

  function addCase({ name, notes, lines }, index) {
    const holder = add(main, "details");
    add(holder, "summary", "bold", name).style.cssText = "margin-top:16px;cursor:pointer;overflow-wrap:anywhere";
    for (const note of notes) add(holder, "p", "note", note);
    holder.open = index < OPEN_CASES;
    if (holder.open) drawCase(holder, lines);
    else holder.addEventListener("toggle", () => drawCase(holder, lines), { once: true });
  }

  if (data.curves.length) add(main, "h2", "", "Curves");
  data.curves.forEach(addCurve);
  if (data.intervals.length) {
    add(main, "h2", "", "Intervals");
    add(main, "p", "note", data.about_intervals);
    addIntervals(data.intervals);
  }
  if (data.cases.length) add(main, "h2", "", "Samples");
  data.cases.forEach(addCase);
})();
