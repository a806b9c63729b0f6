// Progress over the steps, with a tick at each refused move. It is also the slider.
import { fill, h } from "../ui/dom.js";

const WIDTH = 1000;
// Progress is drawn between these heights, of 100. The ticks are below it.
const [TOP, FOOT] = [10, 76];

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function timeline(onScrub) {
  const picture = shape("svg", {
    viewBox: `0 0 ${WIDTH} 100`,
    preserveAspectRatio: "none",
    "aria-hidden": true,
  });
  const slider = h("input", {
    type: "range",
    min: 1,
    "aria-label": "Timeline",
    oninput: () => onScrub(slider.valueAsNumber),
  });
  const cursor = h(".cursor");
  let length = 1;
  const x = (step) => (length > 1 ? (WIDTH * Math.max(0, step - 1)) / (length - 1) : 0);
  const ticks = (kind, steps, from) => {
    const places = new Set(
      steps.map((step) => Math.min(WIDTH - 1, Math.max(1, Math.round(x(step))))),
    );
    return shape("path", {
      class: kind,
      d: [...places].map((place) => `M${place} ${from}V100`).join(""),
    });
  };

  // Returns the score at the top of its scale.
  function draw(outlines, parting) {
    length = Math.max(1, ...outlines.map((outline) => outline.steps));
    slider.max = length;
    const best = Math.max(
      0,
      ...outlines.flatMap((outline) => outline.progress.map(([, score]) => score)),
    );
    const top = [5, 10, 25, 50].find((each) => best > 0 && best <= each) ?? 100;
    const [first, second] = outlines.map(
      ({ progress, steps }) =>
        `M0 ${FOOT}${progress.map(([step, score]) => `H${x(step)}V${FOOT - ((FOOT - TOP) * score) / top}`).join("")}H${x(steps)}`,
    );
    fill(
      picture,
      shape("path", { class: "under", d: `${first}V${FOOT}Z` }),
      shape("path", { class: "gain", d: first }),
      second && shape("path", { class: "other", d: second }),
      ticks(
        "refused",
        outlines.flatMap((outline) => outline.refused),
        FOOT + 8,
      ),
      parting && ticks("parting", [parting], 0),
    );
    return top;
  }

  function moveTo(step) {
    slider.value = step;
    cursor.style.left = `${(100 * x(step)) / WIDTH}%`;
  }
  return { element: h(".timeline", picture, cursor, slider), draw, moveTo };
}
