// What to call a game in print. The index gives the titles of those that were installed.
let titles = new Map();

export function learnTitles(index) {
  titles = new Map(Object.entries(index.titles));
}

export const gameTitle = (name) => titles.get(name) ?? name;
