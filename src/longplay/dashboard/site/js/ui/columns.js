// The columns that rows, games and tasks share.
import { h } from "./dom.js";
import * as format from "./format.js";
import { bar, tag } from "./parts.js";

export const intervalCsv = {
  "Interval low": (line) => line.interval?.[0],
  "Interval high": (line) => line.interval?.[1],
};

export const scoreColumns = (scale) => [
  {
    title: "Score",
    kind: "number",
    help: "Mean progress from 0 to 100, with its standard error",
    value: (line) => line.score,
    show: (line) => [
      h("strong", format.score(line.score)),
      line.standard_error != null && h("small", ` ± ${format.score(line.standard_error)}`),
    ],
    csv: { Score: (line) => line.score, "Standard error": (line) => line.standard_error },
  },
  {
    title: `95% interval, 0–${scale?.top ?? 100}`,
    kind: "range",
    value: (line) => line.interval?.[0],
    show: (line) => bar(line, scale),
    csv: intervalCsv,
  },
  {
    title: "Episodes",
    kind: "number",
    value: (line) => line.episodes,
    show: (line) => [
      format.whole(line.episodes),
      line.unfinished > 0 && h("div", tag(`${format.whole(line.unfinished)} unfinished`, "warn")),
    ],
    csv: { Episodes: (line) => line.episodes, Unfinished: (line) => line.unfinished },
  },
];
