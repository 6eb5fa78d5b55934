// Where in a tensor the errors lie, drawn from a result's error_map.
"use strict";

const cellStart = (cell, cells, size) => Math.ceil((cell * size) / cells);

// The indices that the cells from `first` to `last` stand for.
function spanText(first, last, cells, size) {
  const [from, to] = [cellStart(first, cells, size), cellStart(last + 1, cells, size) - 1];
  return from === to ? `${from}` : `${from}–${to}`;
}

function shareText(digit) {
  if (digit === 0 || digit === 9) return digit ? "all wrong" : "none wrong";
  return digit === 1 ? "a few wrong" : `about ${Math.round(12.5 * (digit - 0.5))}% wrong`;
}

// One wrong element among thousands must still be plain to see.
const cellStyle = (digit) => ({
  class: digit ? "wrong" : "right",
  "fill-opacity": digit ? 0.4 + (0.6 * (digit - 1)) / 8 : 1,
});

// `place` words a cell's indices, for its tooltip.
function drawCells(rows, width, height, label, place) {
  const [across, down] = [width / rows[0].length, height / rows.length];
  const cells = rows.flatMap((digits, row) =>
    [...digits].map(Number).map((digit, column) =>
      svg(
        "rect",
        { x: column * across, y: row * down, width: across, height: down, ...cellStyle(digit) },
        svg("title", {}, `${place(row, column)}: ${shareText(digit)}`),
      ),
    ),
  );
  const viewBox = `0 0 ${width} ${height}`;
  return svg("svg", { viewBox, width, role: "img", "aria-label": label }, cells);
}

function whereText(digits, size) {
  const runs = [...digits.matchAll(/[^0]+/g)];
  if (!digits.includes("0")) return "throughout";
  if (runs.length > 3) return "scattered";
  const span = (run) => spanText(run.index, run.index + run[0].length - 1, digits.length, size);
  return `${digits.length < size ? "within" : "at"} ${runs.map(span).join(", ")}`;
}

function drawAxis(digits, axis, size) {
  const where = whereText(digits, size);
  const place = (_, cell) => `index ${spanText(cell, cell, digits.length, size)}`;
  return [
    html("span", { class: "faint" }, `axis ${axis}`),
    drawCells([digits], 320, 16, `Along axis ${axis}, wrong ${where}`, place),
    html("span", {}, where),
  ];
}

function drawPlane({ rows, shape, row_axis: down, column_axis: across }) {
  const columns = rows[0].length;
  const side = Math.min(24, 320 / columns);
  const height = Math.min(rows.length * Math.max(side, 14), 176);
  const place = (row, column) =>
    `axis ${down} at ${spanText(row, row, rows.length, shape[down])}, ` +
    `axis ${across} at ${spanText(column, column, columns, shape[across])}`;
  const label = `axis ${down} down, axis ${across} across`;
  return [
    html("span", { class: "faint" }, `axes ${down}, ${across}`),
    drawCells(rows, side * columns, height, `Wrong elements, ${label}`, place),
    html("span", { class: "faint" }, `${down} down,`, html("br"), `${across} across`),
  ];
}

function drawLegend() {
  const size = { width: 11, height: 11 };
  const sample = (digit, words) => [
    svg("svg", size, svg("rect", { ...size, ...cellStyle(digit) })),
    ` ${words}\u2003`,
  ];
  const samples = [...sample(0, "none wrong"), ...sample(1, "a few"), ...sample(9, "all")];
  return html("figcaption", { class: "faint" }, samples);
}

function drawErrorMap(map) {
  const isLong = (axis) => map.shape[axis] > 1 || map.shape.every((size) => size === 1);
  const axes = map.axes.flatMap((digits, axis) =>
    isLong(axis) ? drawAxis(digits, axis, map.shape[axis]) : [],
  );
  const plane = map.rows ? drawPlane(map) : [];
  return html("figure", {}, html("div", { class: "picture" }, plane, axes), drawLegend());
}
