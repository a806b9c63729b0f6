// Each row's score in each game, or in each task of an only game.

import { link } from "../routes.js";
import { colour, isDark } from "../theme.js";
import * as format from "../ui/format.js";
import { gameTitle } from "../ui/games.js";
import { chartCard, inert, shortName } from "./chart.js";

const MOST_ROWS = 60;

export function heatMap(board, allRows, signal) {
  const rows = [...allRows.slice(0, MOST_ROWS), ...board.references];
  const parts = [...new Set(rows.flatMap((row) => Object.keys(row.parts)))];
  if (parts.length < 2) return null;
  const cells = (value) =>
    rows.map((row) => parts.map((name) => value(row, row.parts[name] ?? {}, name)));
  const ticks = (labels) => ({
    tickvals: [...labels.keys()],
    ticktext: labels,
    showgrid: false,
    ticks: "",
  });
  const figure = (width) => ({
    traces: [
      {
        type: "heatmap",
        z: cells((_, part) => part.score ?? null),
        zmin: 0,
        zmax: 100,
        xgap: 3,
        ygap: 3,
        colorscale: [
          [0, isDark() ? "#1d2431" : "#f3f6fc"],
          [1, isDark() ? "#2a64c4" : "#5896ee"],
        ],
        showscale: parts.length > 16,
        colorbar: { thickness: 8, outlinewidth: 0 },
        texttemplate: parts.length > 16 ? "" : `%{z:.${width > 600 ? 1 : 0}f}`,
        textfont: { size: 12, color: colour("ink") },
        hoverinfo: "text",
        hoverongaps: false,
        hovertext: cells(
          (row, part, name) =>
            `${inert(row.id)}<br>${inert(name)}: ${format.score(part.score)}<br>95% interval: ${format.span(part.interval)}`,
        ),
        customdata: cells((row) => link(`row/${row.key}`)),
      },
    ],
    layout: {
      xaxis: {
        ...ticks(
          parts.map((name) =>
            inert(
              format.shortened(
                gameTitle(name)
                  .split("/")
                  .slice(-2)
                  .join("/")
                  .replace(/^env\//, ""),
                28,
              ),
            ),
          ),
        ),
        side: "top",
      },
      yaxis: {
        ...ticks(rows.map((row) => shortName(row, width > 600 ? 44 : 16))),
        autorange: "reversed",
      },
    },
  });
  return chartCard({
    title: board.games.length > 1 ? "Score by game" : "Score by task",
    about:
      allRows.length > MOST_ROWS
        ? `The first ${MOST_ROWS} rows.`
        : "Where each row earns its score, from 0 to 100.",
    height: rows.length * (rows.length > 12 ? 26 : 40) + (parts.length > 7 ? 170 : 70),
    signal,
    figure,
  });
}
