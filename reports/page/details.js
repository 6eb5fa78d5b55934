// All that is known of one result.
"use strict";

const titled = (title, ...content) => [html("h3", {}, title), ...content];

// The diagnosis is a line of the message, and stands above it instead.
function describeMessage(result) {
  const diagnosis = result.note("diagnosis");
  const lines = result.note("message")?.split("\n").filter((line) => line !== diagnosis);
  return [
    diagnosis && html("p", { class: "diagnosis" }, diagnosis),
    lines && html("pre", { id: "message" }, lines.join("\n")),
  ];
}

function describeBound({ outcome, worst }) {
  if (outcome.status !== "pass" || worst === null) return [];
  const words = worst ? `Its worst error is ${figure(100 * worst)}% of the bound.` : "No error.";
  return titled("Closeness to the bound", html("p", { class: "meter" }, bar(worst), words));
}

function describeErrors(result) {
  const map = result.note("error_map");
  if (!map) return [];
  return titled(`Where ${map.output} [${map.shape.join(", ")}] is wrong`, drawErrorMap(map));
}

function timingRow(result, slowest) {
  const timing = result.note("timing");
  const rate = timing.gflop_per_s
    ? `${figure(timing.gflop_per_s)} GFLOP/s`
    : `${figure(timing.gb_per_s)} GB/s`;
  const cells = [
    bar(timing.median / slowest),
    durationText(timing.median),
    durationText(timing.minimum),
    percentText(timing.spread),
    rate,
  ];
  const cold = timing.cache === "cold" ? ", with cold caches" : "";
  const part = timing.part ? ", of the part that the plug-in named" : "";
  const title = `${plural(timing.runs, "run")}, by the ${timing.clock}'s clock${cold}${part}`;
  const name = html("th", { scope: "row" }, result.outcome.impl);
  return html("tr", { title }, name, cells.map((cell) => html("td", {}, cell)));
}

// Beside those of the case's other implementations.
function describeTimings(result) {
  if (result.outcome.status !== "pass") return [];
  const timed = result.row.cells.filter((other) => other.note("timing"));
  const excuse = result.outcome.untimed && html("p", {}, `Not timed: ${result.outcome.untimed}`);
  if (!timed.length) return excuse ? titled("Timings", excuse) : [];
  const slowest = Math.max(...timed.map((other) => other.note("timing").median));
  const heads = ["", "", "median", "fastest", "spread", "rate"].map((text) => html("th", {}, text));
  const rows = timed.map((other) => timingRow(other, slowest));
  return titled("Timings", excuse, html("table", { id: "timings" }, html("tr", {}, heads), rows));
}

// Where the clipboard is not open to a page, the text is left selected.
async function copy(source, button) {
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

function describeRerun({ rerun }) {
  if (!rerun) return [];
  const command = html("pre", { id: "rerun" }, rerun);
  const button = html("button", { onclick: () => copy(command, button) }, "Copy");
  return titled("Rerun", html("div", { class: "command" }, command, button));
}

function describeSpec(result) {
  const { spec, line } = result.row.about;
  const lines = [...(result.note("excerpt") ?? "").matchAll(/^(\d+) \| (.*)$/gm)];
  if (!lines.length) return [];
  const drawLine = ([, number, text], i) => {
    const isAfterGap = i > 0 && Number(number) > Number(lines[i - 1][1]) + 1;
    const classes = `${isAfterGap ? "after-gap" : ""} ${Number(number) === line ? "start" : ""}`;
    return html("span", { class: classes, "data-line": number }, `${text}\n`);
  };
  return titled(spec, html("pre", { id: "excerpt" }, lines.map(drawLine)));
}

function describeKind(result, run) {
  const kind = run.kinds[result.outcome.group];
  if (!kind || kind.count < 2) return [];
  const title = `One of ${countText(kind.count)} alike`;
  return titled(title, html("pre", {}, kind.lines.join("\n")));
}

function describeLink(link) {
  if (!/^https?:\/\//i.test(link ?? "")) return link;
  return html("a", { href: link, rel: "noopener noreferrer", target: "_blank" }, link);
}

function describeFacts({ row: { about }, outcome, id }, impl) {
  const facts = {
    id,
    place: `${about.spec}:${about.line}`,
    operator: about.op,
    description: about.description,
    link: describeLink(about.link),
    tags: about.tags?.join(", "),
    kernel: outcome.kernel,
    version: impl.version,
    hardware: [impl.hardware, outcome.isa, impl.emulated && "emulated"].filter(Boolean).join(", "),
    seed: outcome.seed,
    trials: outcome.trials,
  };
  const entries = Object.entries(facts).filter(([, value]) => value);
  const items = entries.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
  return titled("Facts", html("dl", {}, items));
}

// `search` is called with an axis's value when the reader picks one.
function describeResult(result, run, search) {
  const { status, reason, impl } = result.outcome;
  const axisButton = (axis) =>
    html("button", { title: "Search for this", onclick: () => search(axis) }, readable(axis));
  return [
    html(
      "h2",
      {},
      badge(status, reason ? `${status}: ${reason}` : status),
      ` ${result.row.about.case} `,
      html("span", { class: "faint" }, "on"),
      ` ${impl}`,
    ),
    html("p", { class: "axes" }, axesOf(result.row).map(axisButton)),
    describeMessage(result),
    describeBound(result),
    describeErrors(result),
    describeTimings(result),
    describeRerun(result),
    describeSpec(result),
    describeKind(result, run),
    describeFacts(result, run.impls.find(({ name }) => name === impl)),
  ].flat().filter(Boolean);
}
