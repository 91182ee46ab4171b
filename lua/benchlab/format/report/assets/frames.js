// The chart of frame times, with its hitches and scenes. Each frame is a bar as wide as it lasted.
"use strict";

const BADGE_RADIUS = 8;

/** When the longest frame is this many times the median, the scale is logarithmic. */
const WIDEST_LINEAR = 25;

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {Graph} graph
 * @param {number} at
 * @param {number} ms
 */
function drawBar(canvas, graph, at, ms, narrowest = 1) {
  const [left, top] = graph.toDomCoords(at, ms).map(Number);
  const width = Number(graph.toDomXCoord(at + ms / 1000)) - left;
  const { y, h } = graph.getArea();
  canvas.fillRect(left, top, Math.max(width > 4 ? width - 1 : width, narrowest), y + h - top);
  return [left + Math.max(width, narrowest) / 2, top];
}

/**
 * Of the frames that start within one pixel, only the longest can be seen.
 * @param {PlotterEvent["points"]} points in order of time
 */
function longestPerPixel(points) {
  /** @type {Map<number, PlotterEvent["points"][0]>} */
  const longest = new Map();
  for (const point of points) {
    const pixel = Math.floor(point.canvasx * devicePixelRatio);
    if (point.yval > (longest.get(pixel)?.yval ?? -1)) longest.set(pixel, point);
  }
  return longest.values();
}

/**
 * The longest get their letters first, and the others where there is room.
 * @param {CanvasRenderingContext2D} canvas
 * @param {Graph} graph
 * @param {View} view
 */
function drawHitches(canvas, graph, view) {
  const [from, to] = graph.xAxisRange();
  const colours = new Map(
    [undefined, ...view.data.causes].map((cause) => [cause, causeColour(cause)]),
  );
  const inView = view
    .shownHitches()
    .filter(({ at, ms, is_apart }) => !is_apart && at + ms / 1000 >= from && at <= to);
  const tops = inView
    .sort((a, b) => b.ms - a.ms)
    .map((hitch) => {
      canvas.fillStyle = colours.get(view.causeOf(hitch)) ?? "";
      const [x, top] = drawBar(canvas, graph, hitch.at, hitch.ms, 2);
      return { cause: view.causeOf(hitch), x, y: Math.max(top - BADGE_RADIUS - 1, BADGE_RADIUS) };
    });

  const [paper, taken] = [themeColour("paper"), new Set()];
  Object.assign(canvas, {
    font: "600 11px system-ui, sans-serif",
    textAlign: "center",
    textBaseline: "middle",
  });
  for (const { cause, x, y } of tops) {
    const column = Math.round(x / BADGE_RADIUS);
    if (!cause || [-1, 0, 1].some((beside) => taken.has(column + beside))) continue;
    taken.add(column);
    canvas.fillStyle = colours.get(cause) ?? "";
    canvas.beginPath();
    canvas.arc(x, y, BADGE_RADIUS, 0, 2 * Math.PI);
    canvas.fill();
    canvas.fillStyle = paper;
    canvas.fillText(cause.letter, x, y + 0.5);
  }
}

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {Graph} graph
 * @param {Scene[]} scenes
 */
function drawScenes(canvas, graph, scenes) {
  const { x, y, w, h } = graph.getArea();
  const [panel, faint] = [themeColour("panel"), themeColour("faint")];
  Object.assign(canvas, {
    font: "11px system-ui, sans-serif",
    textAlign: "left",
    textBaseline: "top",
  });
  for (const { from, to, label, is_play } of scenes) {
    const [left, right] = [from, to].map((time) =>
      Math.min(x + w, Math.max(x, Number(graph.toDomXCoord(time)))),
    );
    canvas.fillStyle = `color-mix(in srgb, ${panel} 65%, transparent)`;
    if (!is_play) canvas.fillRect(left, y, right - left, h);
    canvas.fillStyle = faint;
    if (left > x && right > left) canvas.fillRect(left, y, 1, right - left > 8 ? h : 6);
    if (canvas.measureText(label).width + 8 < right - left) canvas.fillText(label, left + 4, y + 2);
  }
}

/**
 * A frame that is wide enough is met exactly. Else the tallest of the narrow ones nearby is meant.
 * @template Frame
 * @param {Frame[]} frames in order of time
 * @param {(frame: Frame) => number[]} timesOf its start in seconds, and its length in ms
 * @param {number} x
 * @param {number} reach
 */
function frameAt(frames, timesOf, x, reach) {
  let [best, tallest] = [-1, 0];
  for (
    let i = countBefore(frames.length, (j) => timesOf(frames[j])[0] <= x + reach) - 1;
    i >= 0;
    i--
  ) {
    const [at, ms] = timesOf(frames[i]);
    if (at + ms / 1000 < x - reach) break;
    const isWide = ms / 1000 >= 2 * reach;
    if (at <= x && x < at + ms / 1000 && ms / 1000 >= reach) return i;
    const height = isWide ? Number.MIN_VALUE : ms;
    if (height > tallest) [best, tallest] = [i, height];
  }
  return best;
}

/**
 * @param {TimeChart} chart
 * @param {View} view
 * @returns {Partial<ChartSpec>} what sets it apart from the other charts of time
 */
function frameChartSpec({ x, series: [{ y }] }, view) {
  const { hitches, scenes, texts } = view.data;
  const rows = x.map((at, row) => [at, y[row]]);
  const byTime = new Map(hitches.map((hitch) => [hitch.at, hitch]));
  const sorted = Float64Array.from(y).sort();
  const median = sorted[sorted.length >> 1];
  const logscale = sorted[sorted.length - 1] > WIDEST_LINEAR * median && median > 0;
  /** @param {number} step */
  const move = (step) => () => {
    const [from, to] = view.range();
    const inView = view.shownHitches().filter(({ at }) => at >= from && at <= to);
    const first = view.choice.hitch ? undefined : inView.at(step > 0 ? 0 : -1);
    return first ? view.choose(first) : view.step(step);
  };
  return {
    rows,
    isLow: false,
    rowAt: (at, reach) => frameAt(rows, (row) => row, at, reach),
    describe(row) {
      const title = texts[byTime.get(x[row])?.title ?? -1];
      return `${timeWords(y[row] * 1e6)} at ${x[row].toFixed(3)} s${title ? `: ${title}` : ""}`;
    },
    onChoose(at, reach) {
      /** @param {Hitch[]} some */
      const among = (some) => some[frameAt(some, (each) => [each.at, each.ms], at, reach)];
      const shown = view.shownHitches();
      const hitch = among(shown.filter((each) => !each.is_apart)) ?? among(shown);
      if (!hitch) return;
      view.choose(hitch);
      // On a narrow screen, the explanation may now cover the chart.
      document.querySelector(".chart")?.scrollIntoView({ block: "nearest" });
    },
    keys: hitches.length ? { ArrowLeft: move(-1), ArrowRight: move(1) } : {},
    options: {
      logscale,
      includeZero: !logscale,
      valueRange: [logscale ? median / 3 : 0, null],
      /** @param {PlotterEvent} event */
      plotter({ drawingContext: canvas, dygraph: graph, points }) {
        canvas.fillStyle = themeColour("frames");
        for (const { xval, yval } of longestPerPixel(points)) drawBar(canvas, graph, xval, yval);
        drawScenes(canvas, graph, scenes);
        drawHitches(canvas, graph, view);
      },
    },
  };
}
