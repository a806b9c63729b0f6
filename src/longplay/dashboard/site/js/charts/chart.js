// A card with a Plotly chart. The bundle is large, so it is loaded once a chart comes into sight.
import { colour, isDark } from "../theme.js";
import { fill, h } from "../ui/dom.js";
import { save } from "../ui/download.js";
import { shortened } from "../ui/format.js";
import { card, quietButton } from "../ui/parts.js";

// Okabe and Ito's colours, which the colour-blind can tell apart. Shapes differ too.
const LIGHT = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DARK = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#ffffff"];
export const seriesColour = (number) => (isDark() ? DARK : LIGHT)[number % LIGHT.length];

// Plotly reads tags and links in any text.
export const inert = (text) =>
  String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
export const shortName = (row, most = 34) =>
  inert(shortened((row.short ?? row.name).replace(/^[^@:]*\//, ""), most));

let bundle;
function plotly() {
  bundle ??= new Promise((resolve, reject) => {
    const onerror = () => reject(new Error("plotly.min.js is missing from the site."));
    document.head.append(
      h("script", { src: "plotly.min.js", onload: () => resolve(window.Plotly), onerror }),
    );
  });
  return bundle;
}

function styled({ xaxis, yaxis, ...layout }, height) {
  const axis = ({ title, ...own } = {}) => ({
    gridcolor: colour("line"),
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ticklabelstandoff: 6,
    title: { text: title, standoff: 10, font: { size: 12 } },
    ...own,
  });
  const family = getComputedStyle(document.body).fontFamily;
  return {
    height,
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { family, size: 12, color: colour("soft") },
    hoverlabel: {
      bgcolor: colour("ink"),
      bordercolor: colour("ink"),
      font: { family, color: colour("card") },
    },
    margin: { t: 12, r: 16, b: 12, l: 12 },
    showlegend: false,
    dragmode: false,
    xaxis: axis(xaxis),
    yaxis: axis(yaxis),
    ...layout,
  };
}

// `figure` takes the width and gives `traces` and a `layout`, or a text to show in their place.
// A click on a point goes to the address in its `customdata`.
export function chartCard({ title, about, tools, height = 360, signal, figure, footer }) {
  const plot = h(".chart", {
    style: `min-height: ${height}px`,
    role: "img",
    "aria-label": `Chart: ${title}`,
  });
  const buttons = ["png", "svg"].map((kind) =>
    quietButton(
      kind.toUpperCase(),
      async () => {
        const size = { width: plot.clientWidth, height, scale: kind === "png" ? 2 : 1 };
        save(await window.Plotly.toImage(plot, { format: kind, ...size }), `${title}.${kind}`);
      },
      { title: "Download the chart", disabled: true },
    ),
  );

  async function draw() {
    try {
      const [library, made] = await Promise.all([plotly(), figure(plot.clientWidth)]);
      if (signal.aborted) return;
      if (typeof made === "string") throw new Error(made);
      await library.react(plot, made.traces, styled(made.layout, height), {
        displayModeBar: false,
        responsive: true,
      });
      plot.removeAllListeners("plotly_click");
      plot.on(
        "plotly_click",
        ({ points: [{ customdata }] }) => customdata && location.assign(customdata),
      );
      for (const button of buttons) button.disabled = false;
    } catch (error) {
      plot.removeAttribute("role");
      fill(plot, h("p.empty", error.message));
    }
  }
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      addEventListener("themechange", draw, { signal });
      draw();
    },
    { rootMargin: "1500px" },
  );
  observer.observe(plot);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    window.Plotly?.purge(plot);
  });
  return card({ title, about, tools: [tools, buttons] }, plot, footer);
}
