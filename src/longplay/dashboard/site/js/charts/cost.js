// Score against what an episode cost, with the rows that nothing cheaper beats.
import { change, link } from "../routes.js";
import { colour } from "../theme.js";
import * as format from "../ui/format.js";
import { quietButton } from "../ui/parts.js";
import { chartCard, inert, shortName } from "./chart.js";

const MEASURES = {
  episode_cost: {
    name: "Dollars",
    axis: "US dollars per episode",
    write: format.dollars,
    ticks: "$~g",
  },
  episode_tokens: { name: "Tokens", axis: "Tokens per episode", write: format.count, ticks: "~s" },
};

export function costChart(rows, bounds, wanted, signal) {
  const pointsOf = (key) =>
    rows.filter((row) => !row.bound && row[key] != null && row.score != null);
  const known = Object.keys(MEASURES).filter((key) => pointsOf(key).length);
  if (!known.length) return null;
  const key = known.includes(wanted)
    ? wanted
    : (known.find((each) => pointsOf(each).some((row) => row[each])) ?? known[0]);
  const lacking = rows.filter((row) => !row.bound).length - pointsOf(key).length;
  return chartCard({
    title: "Score against cost",
    signal,
    about: `The line joins those that nothing cheaper beats.${lacking ? ` Not known for ${format.counted(lacking, "row")}.` : ""}`,
    tools:
      known.length > 1 &&
      known.map((each) =>
        quietButton(MEASURES[each].name, () => change({ cost: each }), {
          id: each,
          "aria-pressed": String(each === key),
        }),
      ),
    figure: () => figure(pointsOf(key), key, bounds),
  });
}

function figure(points, key, baselines) {
  const { axis, write, ticks } = MEASURES[key];
  const isBest = (row) => row.frontiers?.includes(key);
  const frontier = points.filter(isBest).sort((a, b) => a[key] - b[key]);
  const amounts = points.map((row) => row[key]);
  const isLog = Math.min(...amounts) > 0 && Math.max(...amounts) > 3 * Math.min(...amounts);
  const isDear = (row) =>
    row[key] >=
    (isLog ? Math.sqrt(Math.min(...amounts) * Math.max(...amounts)) : Math.max(...amounts) / 2);
  const xy = (rows) => ({ x: rows.map((row) => row[key]), y: rows.map((row) => row.score) });
  const reach = (end) =>
    points.map((row) => Math.abs((row.interval?.[end] ?? row.score) - row.score));
  const dots = {
    ...xy(points),
    mode: "markers+text",
    cliponaxis: false,
    text: points.map((row) => (isBest(row) || points.length <= 4 ? shortName(row, 26) : "")),
    // Labels lean to the middle, and neighbours on the frontier take turns above and below.
    textposition: points.map(
      (row) =>
        `${frontier.indexOf(row) % 2 === 1 ? "bottom" : "top"} ${isDear(row) ? "left" : "right"}`,
    ),
    textfont: { size: 11, color: colour("ink") },
    marker: {
      size: points.map((row) => (isBest(row) ? 11 : 8)),
      color: points.map((row) => colour(isBest(row) ? "accent" : "soft")),
      symbol: points.map(
        (row) =>
          `${isBest(row) ? "diamond" : "circle"}${row.unfinished || row.at_least.includes(key) ? "-open" : ""}`,
      ),
    },
    error_y: {
      array: reach(1),
      arrayminus: reach(0),
      symmetric: false,
      color: colour("edge"),
      thickness: 1,
      width: 0,
    },
    hoverinfo: "text",
    hovertext: points.map(
      (row) =>
        `${inert(row.id)}<br>${format.score(row.score)} for ${format.atLeast(row.at_least.includes(key), write(row[key]))}`,
    ),
    customdata: points.map((row) => link(`row/${row.key}`)),
  };
  const shapes = baselines.map((row) => ({
    type: "line",
    xref: "paper",
    x0: 0,
    x1: 1,
    y0: row.score,
    y1: row.score,
    layer: "below",
    line: { color: colour("soft"), width: 1, dash: "dash" },
    label: {
      text: row.bound,
      textposition: "start",
      yanchor: "bottom",
      font: { size: 11, color: colour("soft") },
    },
  }));
  return {
    traces: [
      {
        ...xy(frontier),
        mode: "lines",
        line: { color: colour("accent"), width: 1.5, shape: "hv" },
        hoverinfo: "skip",
      },
      dots,
    ],
    layout: {
      shapes,
      margin: { t: 24, r: 16, b: 12, l: 12 },
      yaxis: { title: "Score", rangemode: "tozero" },
      xaxis: {
        title: axis,
        tickformat: ticks,
        ...(isLog
          ? { type: "log", dtick: Math.max(...amounts) > 300 * Math.min(...amounts) ? 1 : "D2" }
          : { rangemode: "tozero" }),
      },
    },
  };
}
