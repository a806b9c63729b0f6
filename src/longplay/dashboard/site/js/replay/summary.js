// Whose episode it is, and how it went.
import { endingTag } from "../pages/plays.js";
import { h } from "../ui/dom.js";
import * as format from "../ui/format.js";
import { notice, rowLink, tag } from "../ui/parts.js";
import { status } from "../watch.js";

export const isPlaying = (outline) =>
  Boolean(outline.unfinished) &&
  !outline.stopped &&
  status.playing.some((play) => play.key === outline.key);

export function summary(outline, index, ...before) {
  const row = index.rows.find((each) => each.key === outline.row);
  return [
    h(
      ".tools",
      before,
      row && [h("strong", rowLink(row)), tag(row.strategy)],
      isPlaying(outline) ? h("span.tag.warn.playing", "being played") : endingTag(outline),
      outline.score != null && tag(`score ${format.score(outline.score)}`),
      outline.total_cost > 0 &&
        tag(
          format.atLeast(
            outline.at_least?.includes("total_cost"),
            format.dollars(outline.total_cost),
          ),
        ),
    ),
    outline.stopped && notice(`This episode is unfinished, and is not scored. ${outline.stopped}`),
    outline.damage &&
      notice(
        `The record is damaged, so only the steps before the damage are shown. ${outline.damage}`,
      ),
  ];
}
