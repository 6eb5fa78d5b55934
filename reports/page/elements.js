// Making elements and wording numbers. Text only ever becomes a text node, never markup.
"use strict";

const byId = (id) => document.getElementById(id);

// Attributes and children that are false, null or undefined are left out.
function fill(node, attributes, children) {
  const isGiven = (value) => value !== false && value != null;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(isGiven));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Each status has a shape of its own, so that none depends on its colour.
const MARKS = { pass: "✓", fail: "✗", error: "!", skip: "–", xfail: "○" };

const mark = (status) =>
  html("span", { class: `mark ${status}`, "aria-hidden": "true" }, MARKS[status]);

const badge = (status, text) =>
  html("span", { class: `badge ${status}` }, `${MARKS[status]} ${text}`);

const bar = (share) =>
  html("span", { class: "bar" }, html("span", { style: `width:${100 * Math.min(share, 1)}%` }));

const countText = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
const figure = (value) => String(Number(value.toPrecision(3)));

function percentText(share) {
  if (share === 0) return "0%";
  return share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

function durationText(seconds) {
  const units = ["s", "ms", "µs", "ns"];
  let unit = 0;
  for (; seconds < 0.9995 && unit + 1 < units.length; unit++) seconds *= 1000;
  return `${figure(seconds)} ${units[unit]}`;
}
