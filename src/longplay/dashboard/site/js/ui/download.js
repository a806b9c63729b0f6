// Saves tables and pictures as files.
import { h } from "./dom.js";

export function save(url, name) {
  h("a", {
    href: url,
    download: `longplay-${name.toLowerCase().replace(/[^a-z0-9.]+/g, "-")}`,
  }).click();
}

export function saveCsv(lines, name) {
  const text = lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
  // Without the byte order mark, Excel guesses another encoding.
  const url = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  save(url, `${name}.csv`);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run a text that starts like a formula, and some split cells at semicolons.
  const text = value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${text.replaceAll('"', '""')}"`;
}
