// What is shown when there is nothing else to show.
import { h } from "../ui/dom.js";
import { problems } from "../ui/parts.js";

const message = (title, ...lines) =>
  h(
    ".empty",
    h("h1", title),
    lines.filter(Boolean).map((line) => h("p", line)),
  );

export const noDataPage = (error) =>
  message("No data found", error.message, [
    "Move or link the benchmarks folder to ",
    h("code", "data/benchmarks"),
    " beside this page, or write both with ",
    h("code", "longplay bench --site DIR"),
    ".",
  ]);

export const noResultsPage = (index) =>
  h(
    ".stack",
    problems(index),
    message(
      "No results yet",
      [
        h("code", "longplay demo"),
        " plays a few episodes with no key, and ",
        h("code", "longplay run"),
        " plays your own model.",
      ],
      index.live && "This page fills in by itself once a run begins.",
    ),
  );

export const brokenPage = (error) =>
  message(
    "This cannot be shown",
    error.message,
    [
      "The link may be older than the results. If the site's files are incomplete, write them again with ",
      h("code", "longplay bench --site DIR"),
      ".",
    ],
    h("a", { href: "#/" }, "Go to the leaderboard"),
  );
